import type { IssueState, Run } from "../journal/state.ts";
import type { RunResult, Usage } from "../journal/values.ts";
import type { AgentSettings, Settings } from "../settings.ts";
import { plural } from "../text/format.ts";

/** The sum of what was reported. A figure that no run reported stays unknown. */
function totalUsage(runs: readonly Run[]): Usage {
  const sum = (field: keyof Usage): number | undefined => {
    const reported = runs.flatMap((run) => run.end?.usage[field] ?? []);
    if (reported.length === 0) return undefined;
    return Number(reported.reduce((total, figure) => total + figure, 0).toFixed(6));
  };
  return { costUsd: sum("costUsd"), inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens") };
}

export function dollars(amount: number | null | undefined): string {
  if (amount === null || amount === undefined) return "unknown";
  return amount > 0 && amount < 0.005 ? "<$0.01" : `$${amount.toFixed(2)}`;
}

/** Gives a cost to a run that reported only tokens, where the user has given prices. */
export function priced(usage: Usage, prices: AgentSettings["prices"]): Usage {
  const { costUsd, inputTokens, cachedInputTokens: cached = 0, outputTokens } = usage;
  if (!prices || costUsd !== undefined || (inputTokens === undefined && outputTokens === undefined)) return usage;
  const input = ((inputTokens ?? 0) - cached) * prices.input + cached * (prices.cached_input ?? prices.input);
  return { ...usage, costUsd: (input + (outputTokens ?? 0) * prices.output) / 1_000_000 };
}

/** What some runs have cost, with the keys that JSON has. */
export interface Spend {
  /** Null where no run has reported one. */
  cost_usd: number | null;
  /** The runs that `cost_usd` leaves out, and their tokens. */
  unpriced_runs: number;
  unpriced_tokens: number;
}

/** Whether a run did work and reported no cost. One that the provider turned away did none. */
export function isUnpriced({ result, usage }: { result: RunResult; usage: Usage }): boolean {
  return usage.costUsd === undefined && result.kind !== "unavailable";
}

export function spendOf(runs: readonly Run[]): Spend {
  const unpriced = runs.filter(({ end }) => end && isUnpriced(end));
  const { inputTokens = 0, outputTokens = 0 } = totalUsage(unpriced);
  return {
    cost_usd: totalUsage(runs).costUsd ?? null,
    unpriced_runs: unpriced.length,
    unpriced_tokens: inputTokens + outputTokens,
  };
}

/** The cost that an issue's summary holds. */
export function spendIn(summary?: { costUsd: number | null; unpricedRuns: number; unpricedTokens: number }): Spend {
  const { costUsd = null, unpricedRuns = 0, unpricedTokens = 0 } = summary ?? {};
  return { cost_usd: costUsd, unpriced_runs: unpricedRuns, unpriced_tokens: unpricedTokens };
}

/** "$1.20", "at least $1.20", "at least $1.20 + 48K tokens", "48K tokens" or "unknown". */
export function spendText({ cost_usd: cost, unpriced_runs: runs, unpriced_tokens: tokens }: Spend): string {
  const counted = tokens > 0 && `${new Intl.NumberFormat("en", { notation: "compact" }).format(tokens)} tokens`;
  if (cost === null) return counted || dollars(cost);
  if (counted) return `at least ${dollars(cost)} + ${counted}`;
  return runs > 0 ? `at least ${dollars(cost)}` : dollars(cost);
}

/** "$1.20, in 4 agent runs". */
export function describeCost(runs: readonly Run[]): string {
  return `${spendText(spendOf(runs))}, in ${plural(runs.length, "agent run")}`;
}

/** What counts against the caps. A run that the provider turned away did no work, and is not counted. */
export function spentOn(runs: readonly Run[]): { runs: number; costUsd: number } {
  return {
    runs: runs.filter((run) => run.end?.result.kind !== "unavailable").length,
    costUsd: totalUsage(runs).costUsd ?? 0,
  };
}

/** What is left of the issue's allowance: the caps, counted from its start or from a person's last go-ahead at one. */
export function allowanceLeft(state: IssueState, settings: Settings): { runs: number; costUsd: number } {
  const spent = spentOn(state.runs);
  return {
    runs: settings.max_issue_runs - (spent.runs - state.allowanceFrom.runs),
    costUsd: Number((settings.max_issue_cost_usd - (spent.costUsd - state.allowanceFrom.costUsd)).toFixed(6)),
  };
}

export const DAY_MS = 86_400_000;

/** The daily budget's day is the UTC one, so that it is the same on every machine. */
export function dayOf(now: number): { start: number; end: number } {
  const start = now - (now % DAY_MS);
  return { start, end: start + DAY_MS };
}

const WORK_GOES_ON = "Work goes on at midnight UTC, or as soon as you raise max_daily_cost_usd in the settings.";

/** `repo` is given where the budget is that repository's own. */
export function describeSpentBudget(budget: number, repo?: string, advice = WORK_GOES_ON): string {
  return `Today's budget of ${dollars(budget)}${repo === undefined ? "" : ` for ${repo}`} is spent. ${advice}`;
}
