import type { RunResult, Wait } from "../../domain/journal/events.ts";
import { exponentialBackoff } from "../../domain/rules/decide.ts";
import { allowanceLeft, dayOf, dollars, spentOn } from "../../domain/rules/spending.ts";
import { oneLine } from "../../domain/text/format.ts";
import { GLOBAL_PAUSE } from "../pauses.ts";
import type { Pipeline } from "../pipeline.ts";
import { unmetDependencies } from "../sync/epics.ts";
import { Halt } from "./halt.ts";
import type { Step } from "./step.ts";

const FIRST_PROVIDER_PAUSE_MS = 5000;
const FIRST_SETUP_PAUSE_MS = 120_000;

/** Waits that end with a wake are also polled, in case the wake is lost. */
const SAFETY_POLL_MS = 60_000;

export function assertNotPaused(step: Step): Promise<void> {
  return assertNoPause(step, "global_pause", GLOBAL_PAUSE.scope);
}

export function setupScope({ repo }: Pipeline): string {
  return `setup:${repo}`;
}

export async function assertNoPause({ pipeline }: Step, cause: Wait["for"], scope: string): Promise<void> {
  const found = (await pipeline.store.pauses.list()).find((candidate) => candidate.scope === scope);
  if (found && (found.until === undefined || found.until > pipeline.clock.now())) {
    throw waitFor({ for: cause, detail: found.reason, until: found.until });
  }
}

/** Halts the step if a pause, a sibling, a cap or the day's budget forbids another run. Else, the dollars left for it. */
export async function clearToRun(step: Step, provider: string): Promise<number> {
  await assertNotPaused(step);
  const siblings = await unmetDependencies(step.pipeline, step.state);
  if (siblings.length > 0) {
    throw waitFor({
      for: "dependency",
      detail: `${siblings.map((number) => `#${number}`).join(", ")} must merge first.`,
    });
  }

  await assertNoPause(step, "setup", setupScope(step.pipeline));
  await assertNoPause(step, "provider", `provider:${provider}`);

  const { settings, repo, dailyBudgetUsd } = step.pipeline;
  const left = allowanceLeft(step.state, settings);
  if (left.runs <= 0 || left.costUsd <= 0) {
    const spent = spentOn(step.state.runs);
    const detail =
      left.runs <= 0
        ? `This issue has reached its cap after ${spent.runs} agent runs (max_issue_runs).`
        : `This issue has reached its cap after spending ${dollars(spent.costUsd)} (max_issue_cost_usd).`;
    throw new Halt({ kind: "ask", hold: { cause: "cap", key: "cap", detail }, message: `**${detail}**` });
  }

  const ownBudget =
    settings.max_daily_cost_usd < dailyBudgetUsd ? [await leftToday(step, settings.max_daily_cost_usd, repo)] : [];
  return Math.min(left.costUsd, await leftToday(step, dailyBudgetUsd), ...ownBudget);
}

async function leftToday({ pipeline: { store, clock } }: Step, budget: number, repo?: string): Promise<number> {
  const day = dayOf(clock.now());
  const left = Number((budget - (await store.journals.spentSince(day.start, repo))).toFixed(6));
  if (left > 0) return left;
  const detail = `Today's budget of ${dollars(budget)} is spent (max_daily_cost_usd). Work goes on at midnight UTC.`;
  throw waitFor({ for: "budget", detail, until: day.end });
}

/** Pauses a provider that turned a run away, and forgets the pause once it serves one. */
export async function noteProvider({ pipeline }: Step, provider: string, result: RunResult): Promise<void> {
  const scope = `provider:${provider}`;
  if (result.kind === "unavailable") {
    const reason = `The agent is unavailable: ${oneLine(result.reason, 400)}`;
    await pause(pipeline, scope, reason, FIRST_PROVIDER_PAUSE_MS, result.resetAt);
  } else if (result.kind !== "stopped") {
    await clearExpiredPause(pipeline, scope);
  }
}

/** No agent can help where the base itself cannot be set up, so the whole repository waits. */
export async function pauseForSetup({ pipeline }: Step, output: string): Promise<never> {
  const reason = `setup_command fails on the untouched base. Fix it, then start \`run\` again. ${oneLine(output.slice(-400), 400)}`;
  const until = await pause(pipeline, setupScope(pipeline), reason, FIRST_SETUP_PAUSE_MS);
  throw waitFor({ for: "setup", detail: reason, until });
}

async function pause(pipeline: Pipeline, scope: string, reason: string, firstMs: number, end = 0): Promise<number> {
  const now = pipeline.clock.now();
  const last = (await pipeline.store.pauses.list()).find((candidate) => candidate.scope === scope);
  // Runs that were under way together meet the same trouble together, which is one strike.
  if (last?.until !== undefined && last.until > now) return last.until;
  const strikes = (last?.strikes ?? 0) + 1;
  const until = end > now ? end : now + exponentialBackoff(firstMs, strikes);
  await pipeline.store.pauses.set({ scope, reason, until, strikes });
  return until;
}

async function clearExpiredPause({ store, clock }: Pipeline, scope: string): Promise<void> {
  const last = (await store.pauses.list()).find((candidate) => candidate.scope === scope);
  if (last?.until !== undefined && last.until <= clock.now()) await store.pauses.clear(scope);
}

function waitFor(wait: Wait): Halt {
  return new Halt({ kind: "wait", wait, pollMs: SAFETY_POLL_MS });
}
