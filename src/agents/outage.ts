import type { RunResult } from "../domain/journal/values.ts";

export type Outage = Extract<RunResult, { kind: "unavailable" }>;

/** An outage that ends by itself, such as a rate limit. */
export function passing(reason: string): Outage {
  return { kind: "unavailable", reason };
}

/** An outage that only a person can end. The step comes first, since a notice shows only the start of the reason. */
export function lasting(step: string, problem: string): Outage {
  return { kind: "unavailable", reason: `${step} ${problem}`, lasting: true };
}

/** Adds the provider's own words. */
export function quoting(outage: Outage, words: string): Outage {
  return { ...outage, reason: `${outage.reason} ${words}`.trim() };
}
