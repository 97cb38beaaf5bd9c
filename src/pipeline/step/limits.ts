import type { RunResult, Wait } from "../../domain/journal/events.ts";
import { allowanceLeft, dayOf, dollars, spentOn } from "../../domain/rules/spending.ts";
import { oneLine } from "../../domain/text/format.ts";
import { activePause, clearExpiredPause, GLOBAL_PAUSE, pauseWithBackoff } from "../pauses.ts";
import type { Pipeline } from "../pipeline.ts";
import { unmetDependencies } from "../sync/epics.ts";
import type { StepContext } from "./context.ts";
import { Halt } from "./step.ts";

const FIRST_PROVIDER_PAUSE_MS = 5000;
const FIRST_SETUP_PAUSE_MS = 120_000;

/** Waits that end with a wake are also polled, in case the wake is lost. */
const SAFETY_POLL_MS = 60_000;

/** The dollars that the next run may spend. Halts the step if a pause, a sibling, a cap or the day's budget forbids one. */
export async function budgetForRun(step: StepContext, provider: string): Promise<number> {
  const { pipeline, state } = step;
  await assertNotPaused(step);
  const siblings = await unmetDependencies(pipeline, state);
  if (siblings.length > 0) {
    const detail = `${siblings.map((number) => `#${number}`).join(", ")} must merge first.`;
    throw waitFor({ for: "dependency", detail });
  }
  await assertSetupWorks(step);
  await assertNoPause(pipeline, "provider", `provider:${provider}`);

  const { settings, repo, dailyBudgetUsd } = pipeline;
  const left = allowanceLeft(step.state, settings);
  if (left.runs <= 0 || left.costUsd <= 0) {
    const spent = spentOn(state.runs);
    const detail =
      left.runs <= 0
        ? `This issue has reached its cap after ${spent.runs} agent runs (max_issue_runs).`
        : `This issue has reached its cap after spending ${dollars(spent.costUsd)} (max_issue_cost_usd).`;
    throw new Halt({ kind: "ask", hold: { cause: "cap", key: "cap", detail }, message: `**${detail}**` });
  }

  const ownBudget =
    settings.max_daily_cost_usd < dailyBudgetUsd ? [await leftToday(pipeline, settings.max_daily_cost_usd, repo)] : [];
  return Math.min(left.costUsd, await leftToday(pipeline, dailyBudgetUsd), ...ownBudget);
}

export function assertNotPaused({ pipeline }: StepContext): Promise<void> {
  return assertNoPause(pipeline, "global_pause", GLOBAL_PAUSE.scope);
}

export function assertSetupWorks({ pipeline }: StepContext): Promise<void> {
  return assertNoPause(pipeline, "setup", `setup:${pipeline.repo}`);
}

/** No agent can help if the base itself cannot be set up, so the whole repository waits. */
export async function haltForSetup({ pipeline }: StepContext, output: string): Promise<never> {
  const reason = `setup_command fails on the untouched base. Fix it, then start \`run\` again. ${oneLine(output.slice(-400), 400)}`;
  const scope = `setup:${pipeline.repo}`;
  const until = await pauseWithBackoff(pipeline, { scope, reason, firstMs: FIRST_SETUP_PAUSE_MS });
  throw waitFor({ for: "setup", detail: reason, until });
}

/** Pauses a provider that refused a run, and resets its back-off once it serves one. */
export async function updateProviderPause(pipeline: Pipeline, provider: string, result: RunResult): Promise<void> {
  const scope = `provider:${provider}`;
  if (result.kind === "unavailable") {
    const reason = `The agent is unavailable: ${oneLine(result.reason, 400)}`;
    await pauseWithBackoff(pipeline, { scope, reason, firstMs: FIRST_PROVIDER_PAUSE_MS, end: result.resetAt });
  } else if (result.kind !== "stopped") {
    await clearExpiredPause(pipeline, scope);
  }
}

async function assertNoPause(pipeline: Pipeline, cause: Wait["for"], scope: string): Promise<void> {
  const pause = await activePause(pipeline, scope);
  if (pause) throw waitFor({ for: cause, detail: pause.reason, until: pause.until });
}

async function leftToday({ store, clock }: Pipeline, budget: number, repo?: string): Promise<number> {
  const day = dayOf(clock.now());
  const left = Number((budget - (await store.journals.spentSince(day.start, repo))).toFixed(6));
  if (left > 0) return left;
  const detail = `Today's budget of ${dollars(budget)} is spent (max_daily_cost_usd). Work goes on at midnight UTC.`;
  throw waitFor({ for: "budget", detail, until: day.end });
}

function waitFor(wait: Wait): Halt {
  return new Halt({ kind: "wait", wait, pollMs: SAFETY_POLL_MS });
}
