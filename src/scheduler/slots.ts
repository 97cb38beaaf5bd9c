import type { Lane } from "../domain/rules/decide.ts";
import type { Limits } from "../ports/scheduler.ts";

/** `sync` is for jobs that only sync an issue with the forge, and run no step. */
export type Slot = Lane | "sync";

/** Later slots go first, so that work is finished before more starts. Don't reorder: a fleet's jobs store the index. */
export const SLOTS: readonly Slot[] = ["triage", "plan", "implement", "review", "merge", "sync"];

/** Stops a repository whose forge hangs from blocking the others' syncs. */
const MAX_SYNCS_PER_REPO = 4;

export interface RepoSlot {
  repo: string;
  slot: Slot;
}

/** Whether the slot counts towards `max_concurrent_runs`. */
export function isRun(slot: Slot): boolean {
  return slot !== "sync" && slot !== "merge";
}

/** Whether one more job fits beside those `held`, under the limits of the process and of its repository. */
export function hasFreeSlot(
  { repo, slot }: RepoSlot,
  held: readonly RepoSlot[],
  limits: Limits,
  maxSyncs = Infinity,
): boolean {
  const fits = (taken: readonly RepoSlot[], { lanes, runs, closed }: Limits, syncs: number): boolean =>
    !closed &&
    taken.filter((one) => one.slot === slot).length < (slot === "sync" ? syncs : lanes[slot]) &&
    (!isRun(slot) || taken.filter((one) => isRun(one.slot)).length < runs);
  const own = held.filter((one) => one.repo === repo);
  return fits(held, limits, maxSyncs) && fits(own, limits.repos?.get(repo) ?? limits, MAX_SYNCS_PER_REPO);
}
