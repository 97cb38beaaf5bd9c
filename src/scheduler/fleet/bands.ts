import { SLOTS, type Slot } from "../slots.ts";

/** What a job waits for, and how urgently: 0 is most urgent, 3 is none. */
export interface Band {
  slot: Slot;
  urgency: number;
}

const LEAST_URGENT = 3;
export const LOOK: Band = { slot: "look", urgency: 0 };

/**
 * pg-boss keeps to one active job for a key only within a queue, so all the lanes of a repository share one.
 * Each band is a range of its priorities, by which a worker fetches only what it has a slot for.
 */
export const BAND_WIDTH = 2 ** 24;

export function rangeOf({ slot, urgency }: Band): { minPriority: number; maxPriority: number } {
  const minPriority = (SLOTS.indexOf(slot) * (LEAST_URGENT + 1) + urgency) * BAND_WIDTH;
  return { minPriority, maxPriority: minPriority + BAND_WIDTH - 1 };
}

/** Within a band the lowest number goes first, so an issue that is looked at keeps its place in line. */
export function priorityOf(band: Band, number: number): number {
  const { minPriority, maxPriority } = rangeOf(band);
  return Math.max(maxPriority - number, minPriority);
}

/** The band of the priorities from `index * BAND_WIDTH`, unless it is one that only a later version knows. */
export function bandAt(index: number): Band | undefined {
  const slot = SLOTS[Math.floor(index / (LEAST_URGENT + 1))];
  return slot && { slot, urgency: index % (LEAST_URGENT + 1) };
}
