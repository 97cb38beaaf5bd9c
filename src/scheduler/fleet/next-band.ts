import type { Limits } from "../../ports/scheduler.ts";
import { hasRoom, isRun, SLOTS } from "../slots.ts";
import type { Tally, Ticket } from "./jobs.ts";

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
  const places = held.map(({ issue, band }) => ({ repo: issue.repo, slot: band.slot }));
  return tallies
    .filter(({ ready, repo, band }) => ready > 0 && hasRoom({ repo, slot: band.slot }, places, limits, MAX_LOOKS))
    .map((tally) => ({ tally, rank: rank(tally) }))
    .sort((one, other) => one.rank.map((value, at) => value - (other.rank[at] ?? 0)).find(Boolean) ?? 0)[0]?.tally;
}
