import type { Problem, Wait } from "../../domain/journal/values.ts";
import { endOfOutput } from "../../domain/network.ts";
import { SAFETY_POLL_MS } from "../../domain/rules/decide.ts";
import { askPerson } from "../../domain/rules/outcome.ts";
import { scopes } from "../../domain/rules/problems.ts";
import { allowanceLeft, dayOf, describeSpentBudget, dollars, spentOn } from "../../domain/rules/spending.ts";
import { issueList, oneLine } from "../../domain/text/format.ts";
import type { Pause } from "../../ports/store.ts";
import { outputToKeep } from "../checks/verdicts.ts";
import { activePause, GLOBAL_PAUSE, pauseWithBackoff } from "../pauses.ts";
import type { Pipeline } from "../pipeline.ts";
import { endOutage, noteOutage } from "../problems/outages.ts";
import { unmetDependencies } from "../sync/epics.ts";
import type { StepContext } from "./context.ts";
import { Halt } from "./step.ts";

const FIRST_SETUP_PAUSE_MS = 120_000;

/** The dollars that the next run may spend. Halts the step if a pause, a sibling, a cap or the day's budget forbids one. */
export async function budgetForRun(step: StepContext): Promise<number> {
  const { pipeline, state } = step;
  await assertNotPaused(step);
  const siblings = await unmetDependencies(pipeline, state);
  if (siblings.length > 0) {
    const detail = `${issueList(siblings)} must merge first.`;
    throw waitFor({ for: "dependency", detail });
  }
  await assertSetupWorks(step);

  const left = allowanceLeft(step.state, step.settings);
  if (left.runs <= 0 || left.costUsd <= 0) {
    const spent = spentOn(state.runs);
    const detail =
      left.runs <= 0
        ? `This issue has reached its cap after ${spent.runs} agent runs (max_issue_runs).`
        : `This issue has reached its cap after spending ${dollars(spent.costUsd)} (max_issue_cost_usd).`;
    throw new Halt(askPerson({ cause: "cap", key: "cap", detail }));
  }

  const today = await tightestBudget(pipeline);
  if (today.leftUsd <= 0) await haltForBudget(pipeline, today);
  for (const scope of [scopes.budget(), scopes.budget(pipeline.repo)]) await endOutage(pipeline, scope);
  return Math.min(left.costUsd, today.leftUsd);
}

interface DailyBudget {
  budgetUsd: number;
  leftUsd: number;
  /** Set where the budget is this repository's own. */
  repo?: string;
  endsAt: number;
}

/** Of the overall budget and the repository's own, the one with less left today. If both are spent, its own. */
export async function tightestBudget(
  pipeline: Pick<Pipeline, "repo" | "settings" | "dailyBudgetUsd" | "store" | "clock">,
): Promise<DailyBudget> {
  const day = dayOf(pipeline.clock.now());
  const read = async (budgetUsd: number, repo?: string): Promise<DailyBudget> => {
    const left = budgetUsd - (await pipeline.store.journals.spent(day, repo));
    return { budgetUsd, leftUsd: Math.max(0, Number(left.toFixed(6))), repo, endsAt: day.end };
  };
  const overall = await read(pipeline.dailyBudgetUsd());
  if (pipeline.settings.max_daily_cost_usd >= overall.budgetUsd) return overall;
  const own = await read(pipeline.settings.max_daily_cost_usd, pipeline.repo);
  return own.leftUsd <= overall.leftUsd ? own : overall;
}

export async function assertNotPaused({ pipeline }: StepContext): Promise<void> {
  // The step is left to a process that does follow it.
  if (!(await pipeline.followsPolicy())) throw new Halt({ kind: "again" });
  const pause = await activePause(pipeline, GLOBAL_PAUSE.scope);
  if (pause) throw waitFor({ for: "global_pause", detail: pause.reason });
}

/** An old release branch that cannot be set up says nothing of the other bases. */
export function setupScope({ pipeline: { repo, repository }, branches: { base } }: StepContext): string {
  return scopes.setup(repo, base === repository.defaultBase ? undefined : base);
}

export async function assertSetupWorks(step: StepContext): Promise<void> {
  const pause = await activePause(step.pipeline, setupScope(step));
  if (pause) throw waitForOutage("setup", pause);
}

/** No agent can help if the base itself cannot be set up, so all its issues wait. */
export async function haltForSetup(step: StepContext, output: string): Promise<never> {
  const { pipeline, branches } = step;
  const name = branches.base === pipeline.repository.defaultBase ? "" : `, ${oneLine(branches.base)}`;
  const reason = `setup_command fails on the untouched base${name}. Fix it, then start \`run\` again. ${endOfOutput(outputToKeep(pipeline, output), 400)}`;
  const scope = setupScope(step);
  const until = await pauseWithBackoff(pipeline, { scope, reason, firstMs: FIRST_SETUP_PAUSE_MS });
  await noteOutage(pipeline, scope, { for: "setup", scope, detail: reason, lasting: true, nextTry: until });
  throw waitForOutage("setup", { scope, reason, until });
}

async function haltForBudget(pipeline: Pipeline, { budgetUsd, repo, endsAt }: DailyBudget): Promise<never> {
  const detail = describeSpentBudget(budgetUsd, repo);
  const scope = scopes.budget(repo);
  await noteOutage(pipeline, scope, { for: "budget", scope, detail, lasting: true, nextTry: endsAt });
  throw waitForOutage("budget", { scope, reason: detail, until: endsAt });
}

/** The outage says whether a person is needed, so the first issue to get past it clears it for all. */
export function waitForOutage(cause: Problem["for"], { scope, reason, until }: Omit<Pause, "strikes">): Halt {
  return waitFor({ for: cause, detail: reason, until, problem: { for: cause, scope, needsPerson: false } });
}

function waitFor(wait: Wait): Halt {
  return new Halt({ kind: "wait", wait, pollMs: SAFETY_POLL_MS });
}
