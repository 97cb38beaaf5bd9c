import type { IssueState, Stay } from "../journal/state.ts";
import type { Wait } from "../journal/values.ts";
import { holdRow } from "../people/holds.ts";
import { priorityOf } from "../rules/decide.ts";
import type { Settings } from "../settings.ts";

// Who is in line to merge, in which order, and who must let another go first.

export interface Reservation {
  base: string;
  paths: string[];
  since: number;
  /** It needs nothing but time to merge. */
  atWork: boolean;
}

/** What an issue's summary says of its way to the base. */
export interface Standing {
  number: number;
  labels: readonly string[];
  approved: { base: string; boarded: boolean } | null;
  reserved: Reservation | null;
}

export const USUAL_BATCH = 8;
const ENDS_SOON: readonly Wait["for"][] = ["checks", "train", "conflict", "retry"];
/** The change that it would hold back may be the one that it waits for. */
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
 * Those that have resolved a conflict are next, and then the rest in the order of any queue.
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
  const inStage = state.place === "implement" || state.place === "review";
  if (!inStage && holdRow(state)?.approve !== "grant") return undefined;
  const atWork = inStage && (cause === undefined || ENDS_SOON.includes(cause));
  return { base: branches.base, paths: [...reserved.paths], since: reserved.since, atWork };
}

interface Claimant {
  number: number;
  base: string;
  files: readonly string[];
  hasConflicts: boolean;
  /** When it reserved its own files, if it has. */
  since?: number;
}

/**
 * The issue that must merge first, and the files that both change. One that waits for a person holds back only changes
 * that would be sent back, since they would resolve their conflicts in vain. Of two reservations the older counts.
 */
export function findAhead(
  { number, base, files, hasConflicts, since = Infinity }: Claimant,
  others: readonly Pick<Standing, "number" | "reserved">[],
): { number: number; paths: string[] } | undefined {
  const own = new Set(files);
  for (const { number: other, reserved } of others) {
    if (reserved?.base !== base || other === number || !(reserved.atWork || hasConflicts)) continue;
    const isOlder = (reserved.since - since || other - number) < 0;
    const paths = reserved.paths.filter((path) => own.has(path));
    if (isOlder && paths.length > 0) return { number: other, paths };
  }
  return undefined;
}
