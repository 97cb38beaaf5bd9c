import type { Lane } from "../domain/rules/decide.ts";
import type { Limits } from "../ports/scheduler.ts";

/** `look` is for jobs that only read the forge and tidy up. */
export type Slot = Lane | "look";

/** Later ones go first, so that work is finished before more is begun. A fleet's jobs store a place in this list. */
export const SLOTS: readonly Slot[] = ["triage", "plan", "implement", "review", "merge", "look"];

/** So that a repository whose forge hangs keeps no other from being looked at. */
const MAX_LOOKS_PER_REPO = 4;

export interface Place {
  repo: string;
  slot: Slot;
}

/** Whether the slot counts towards `max_concurrent_runs`. */
export function isRun(slot: Slot): boolean {
  return slot !== "look" && slot !== "merge";
}

/** Whether one more job fits beside those `held`, under the limits of the process and of its repository. */
export function hasRoom({ repo, slot }: Place, held: readonly Place[], limits: Limits, maxLooks = Infinity): boolean {
  const fits = (taken: readonly Place[], { lanes, runs }: Limits, looks: number): boolean =>
    taken.filter((one) => one.slot === slot).length < (slot === "look" ? looks : lanes[slot]) &&
    (!isRun(slot) || taken.filter((one) => isRun(one.slot)).length < runs);
  const own = held.filter((one) => one.repo === repo);
  return fits(held, limits, maxLooks) && fits(own, limits.repos?.get(repo) ?? limits, MAX_LOOKS_PER_REPO);
}
