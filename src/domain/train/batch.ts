// Forming a batch, and finding the change that fails it. Results belong to a stack's files, not to a batch, so a member
// can leave at any moment: the stacks that had it are simply never formed again.

export type Move =
  /** Check the first `count` changes together. */
  | { kind: "check"; count: number; rerun: boolean }
  /** The first `count` have passed together. */
  | { kind: "land"; count: number }
  /** The first in line is checked by itself, where a flake, a red base and its own fault are told apart. */
  | { kind: "alone" };

/**
 * Stacks the riders in order. `add` returns undefined for one that does not fit on top, which is skipped.
 * Nobody overtakes the first in line, so the batch is empty if that one does not fit.
 */
export async function formBatch<Rider, Car>(
  line: readonly Rider[],
  add: (rider: Rider, top: Car | undefined) => Promise<Car | undefined> | Car | undefined,
): Promise<Car[]> {
  const stack: Car[] = [];
  for (const rider of line) {
    const car = await add(rider, stack.at(-1));
    if (car !== undefined) stack.push(car);
    if (stack.length === 0) break;
  }
  return stack;
}

/**
 * `results[n]` has whether each check so far passed on the stack of the first `n + 1`. What has passed lands at once, so
 * the search for a culprit always starts from the base, and ends with the culprit first in line.
 */
export function nextMove(results: readonly (readonly boolean[])[], maxReruns: number): Move {
  const passed = results.findLastIndex((checks) => checks.includes(true)) + 1;
  if (passed > 0) return { kind: "land", count: passed };

  const failed = results.findIndex((checks) => checks.length > 0) + 1;
  const isConfirmed = results.some((checks) => checks.length > Math.min(maxReruns, 1));
  const count = isConfirmed ? Math.floor(failed / 2) : failed || results.length;
  return count > 1 ? { kind: "check", count, rerun: count === failed } : { kind: "alone" };
}
