import type { Usage } from "../journal/events.ts";
import type { IssueState, Run } from "../journal/state.ts";
import type { AgentSettings, Settings } from "../settings.ts";

/** The sum of what was reported. A figure that no run reported stays unknown. */
export function totalUsage(runs: readonly Run[]): Usage {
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

/** The tokens of the runs that have no cost, which a sum of dollars leaves out. */
export function unpricedTokens(runs: readonly Run[]): number {
  const { inputTokens = 0, outputTokens = 0 } = totalUsage(runs.filter((run) => run.end?.usage.costUsd === undefined));
  return inputTokens + outputTokens;
}

/** "$1.20", "48K tokens", "$1.20 + 48K tokens" or "unknown". */
export function spendText(costUsd: number | null | undefined, tokens: number): string {
  if (tokens === 0) return dollars(costUsd);
  const counted = `${new Intl.NumberFormat("en", { notation: "compact" }).format(tokens)} tokens`;
  return costUsd === null || costUsd === undefined ? counted : `${dollars(costUsd)} + ${counted}`;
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
