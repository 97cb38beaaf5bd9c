import type { Usage } from "./events.ts";
import type { Run } from "./state.ts";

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
