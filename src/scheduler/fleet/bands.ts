import { SLOTS, type Slot } from "../slots.ts";

/** The slot that a job needs, and its urgency: from 0 (most urgent) to 3 (no priority label). */
export interface Band {
  slot: Slot;
  urgency: number;
}

const LEAST_URGENT = 3;
export const SYNC: Band = { slot: "sync", urgency: 0 };

/**
 * pg-boss enforces one active job per key only within a queue, so all lanes of a repository share one queue. Each band
 * is a range of priorities, which lets a worker fetch only jobs that it has a slot for.
 */
export const BAND_WIDTH = 2 ** 24;

export function rangeOf({ slot, urgency }: Band): { minPriority: number; maxPriority: number } {
  const minPriority = (SLOTS.indexOf(slot) * (LEAST_URGENT + 1) + urgency) * BAND_WIDTH;
  return { minPriority, maxPriority: minPriority + BAND_WIDTH - 1 };
}

/** Within a band the lowest issue number goes first, so an issue keeps its position after a sync. */
export function priorityOf(band: Band, number: number): number {
  const { minPriority, maxPriority } = rangeOf(band);
  return Math.max(maxPriority - number, minPriority);
}

/** The band whose priorities start at `index * BAND_WIDTH`. Undefined for one that a newer version added. */
export function bandAt(index: number): Band | undefined {
  const slot = SLOTS[Math.floor(index / (LEAST_URGENT + 1))];
  return slot && { slot, urgency: index % (LEAST_URGENT + 1) };
}
