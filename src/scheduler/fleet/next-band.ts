import type { Limits } from "../../ports/scheduler.ts";
import { hasFreeSlot, isRun, SLOTS } from "../slots.ts";
import type { BandCounts, Ticket } from "./jobs.ts";

const MAX_SYNCS = 16;

/**
 * The band to fetch from next, among those with a free slot in this process. Sorted by urgency, then the repository
 * with the fewest running jobs in the fleet, then the one served least recently, then the latest stage.
 */
export function nextBand(
  bands: readonly BandCounts[],
  held: readonly Ticket[],
  limits: Limits,
  recentRepos: readonly string[],
): BandCounts | undefined {
  const rank = ({ repo, band }: BandCounts): number[] => [
    band.urgency,
    bands
      .filter((other) => other.repo === repo && isRun(other.band.slot) === isRun(band.slot))
      .reduce((sum, { running }) => sum + running, 0),
    recentRepos.indexOf(repo),
    -SLOTS.indexOf(band.slot),
  ];
  const heldSlots = held.map(({ issue, band }) => ({ repo: issue.repo, slot: band.slot }));
  return bands
    .filter(
      ({ ready, repo, band }) => ready > 0 && hasFreeSlot({ repo, slot: band.slot }, heldSlots, limits, MAX_SYNCS),
    )
    .map((counts) => ({ counts, rank: rank(counts) }))
    .sort((one, other) => one.rank.map((value, at) => value - (other.rank[at] ?? 0)).find(Boolean) ?? 0)[0]?.counts;
}
