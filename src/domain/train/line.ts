import type { IssueState, Stay } from "../journal/state.ts";
import type { Wait } from "../journal/values.ts";
import { holdRow } from "../people/holds.ts";
import { priorityOf } from "../rules/decide.ts";
import type { Settings } from "../settings.ts";

// Who is in line to merge, in which order, and who must let another go first.

export interface Reservation {
  base: string;
  /** The files in which it has had a conflict, and all that it changes. */
  conflicts: string[];
  paths: string[];
  since: number;
}

/** What an issue's summary says of its way to the base. */
export interface Standing {
  number: number;
  labels: readonly string[];
  approved: { base: string; boarded: boolean } | null;
  reserved: Reservation | null;
  reverting: boolean;
}

export const USUAL_BATCH = 8;
/** An issue in one of these waits reserves no files, since it could hold back the very change that it waits for. */
const WAITS_FOR_ANOTHER: readonly Wait["for"][] = ["dependency", "base", "setup", "other_installation"];

/** A remote forge lands a batch one by one, which can leave an unchecked tip, so there it must be asked for. */
export function batchSizeOf({ merge_batch, check_command, forge }: Settings): number {
  if (check_command === undefined) return 1;
  return merge_batch ?? (forge.kind === "local" ? USUAL_BATCH : 1);
}

/** The issue's ticket, unless something has since been said or done that its merge must wait for. */
export function ticketOf(state: IssueState): Stay["ticket"] {
  const { open, paused, pass, guidance, change, planning, stay } = state;
  const isApproved = pass.approved !== undefined && pass.approved.guidance >= guidance.length;
  return open && !paused && isApproved && change.remarks.length === 0 && !planning.outdated ? stay.ticket : undefined;
}

/**
 * The issues in line for a base. The batch under way keeps its order, so that what is known of its stacks still applies.
 * Next are reverts, then resolved conflicts, and then the rest in the order of any queue.
 */
export function lineOf(
  { base, batch }: { base: string; batch: readonly number[] },
  all: readonly Standing[],
): number[] {
  const position = ({ number }: Standing): number => (batch.includes(number) ? batch.indexOf(number) : batch.length);
  return all
    .filter(({ approved }) => approved?.boarded && approved.base === base)
    .sort(
      (one, other) =>
        position(one) - position(other) ||
        Number(other.reverting) - Number(one.reverting) ||
        Number(other.reserved !== null) - Number(one.reserved !== null) ||
        priorityOf(one.labels) - priorityOf(other.labels) ||
        one.number - other.number,
    )
    .map(({ number }) => number);
}

/** The issue's hold on its files. It has none while it is stopped, or waits for another change. */
export function reservationOf(state: IssueState): Reservation | undefined {
  const { reserved, branches, pullRequest } = state.change;
  if (!reserved || !branches || pullRequest?.state !== "open" || !state.open || state.paused) return undefined;
  const cause = state.stay.wait?.for;
  if (cause && WAITS_FOR_ANOTHER.includes(cause)) return undefined;
  const goesOn = state.place === "implement" || state.place === "review" || holdRow(state)?.approve === "grant";
  const { conflicts, paths, since } = reserved;
  return goesOn ? { base: branches.base, conflicts: [...conflicts], paths: [...paths], since } : undefined;
}

export interface Ahead {
  number: number;
  paths: string[];
}

interface Claimant {
  number: number;
  base: string;
  files: readonly string[];
  /** Those of its files that conflict with the base now. */
  conflicts: readonly string[];
  /** When it reserved its own, if it has. */
  since?: number;
}

/**
 * The issue that must merge first, and over which files: either's conflict is in a file that the other changes.
 * Of two reservations only the older counts, so no two wait for each other.
 */
export function findAhead(
  { number, base, files, conflicts, since = Infinity }: Claimant,
  others: readonly Pick<Standing, "number" | "reserved">[],
): Ahead | undefined {
  for (const { number: other, reserved } of others) {
    if (reserved?.base !== base || other === number || (reserved.since - since || other - number) > 0) continue;
    const theirs = reserved.conflicts.filter((path) => files.includes(path) || conflicts.includes(path));
    const paths = theirs.length > 0 ? theirs : conflicts.filter((path) => reserved.paths.includes(path));
    if (paths.length > 0) return { number: other, paths };
  }
  return undefined;
}
