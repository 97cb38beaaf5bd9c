import type { Limits } from "../../ports/scheduler.ts";
import { SLOTS, type Slot } from "./bands.ts";
import type { Tally, Ticket } from "./jobs.ts";

/** Looks are bounded for each repository, so that one whose forge hangs cannot take them all. */
const MAX_LOOKS_PER_REPO = 4;
const MAX_LOOKS = 16;

/**
 * The band to fetch from next, of those for which this process has a slot: the most urgent, then of the repository
 * with the fewest jobs running in the fleet or else served longest ago, then of the latest stage.
 */
export function nextTurn(
  tallies: readonly Tally[],
  held: readonly Ticket[],
  limits: Limits,
  servedInOrder: readonly string[],
): Tally | undefined {
  const rank = ({ repo, band }: Tally): number[] => [
    band.urgency,
    tallies
      .filter((other) => other.repo === repo && isRun(other.band.slot) === isRun(band.slot))
      .reduce((sum, { running }) => sum + running, 0),
    servedInOrder.indexOf(repo),
    -SLOTS.indexOf(band.slot),
  ];
  return tallies
    .filter((tally) => tally.ready > 0 && hasRoom(tally, held, limits))
    .map((tally) => ({ tally, rank: rank(tally) }))
    .sort((one, other) => one.rank.map((value, at) => value - (other.rank[at] ?? 0)).find(Boolean) ?? 0)[0]?.tally;
}

function hasRoom({ repo, band: { slot } }: Tally, held: readonly Ticket[], limits: Limits): boolean {
  const own = held.filter(({ issue }) => issue.repo === repo);
  const fits = (taken: readonly Ticket[], { lanes, runs }: Limits, looks: number): boolean =>
    taken.filter(({ band }) => band.slot === slot).length < (slot === "look" ? looks : lanes[slot]) &&
    (!isRun(slot) || taken.filter(({ band }) => isRun(band.slot)).length < runs);
  return fits(held, limits, MAX_LOOKS) && fits(own, limits.repos?.get(repo) ?? limits, MAX_LOOKS_PER_REPO);
}

function isRun(slot: Slot): boolean {
  return slot !== "look" && slot !== "merge";
}
