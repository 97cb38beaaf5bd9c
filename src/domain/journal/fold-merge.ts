import type { z } from "zod";
import type { Event } from "./events.ts";
import { MERGE_EVENTS, type Revert } from "./merge-events.ts";
import { type Patch, union } from "./patch.ts";
import type { Change, IssueState } from "./state.ts";

type MergeEvent = z.infer<(typeof MERGE_EVENTS)[number]>;

const TYPES: ReadonlySet<string> = new Set(MERGE_EVENTS.map(({ shape }) => shape.type.value));

export function isMergeEvent(event: Event): event is MergeEvent {
  return TYPES.has(event.type);
}

export function mergePatch({ change, stay }: IssueState, event: MergeEvent, at: number): Patch {
  switch (event.type) {
    case "boarded":
      return { stay: { ticket: { ...event.ticket, since: stay.ticket?.since ?? at } } };
    case "train_checked":
      return { lastTrainCheck: event.id, change: { checkedWith: event.passed ? event.issues : [] } };
    case "files_reserved": {
      const { conflicts, paths } = event;
      return { change: { reserved: { conflicts, paths, since: change.reserved?.since ?? at } } };
    }
    case "landed":
      return { change: { landed: { commit: event.commit, with: [...(change.checkedWith ?? [])] } } };

    case "revert_asked":
      return { change: { revert: event.request }, stay: { reopens: true } };
    case "revert_built": {
      const { commit, of, base, branch: replaces, files, conflicts } = event;
      return {
        change: {
          ...updateRevert(change, { of, files, needsReview: conflicts.length > 0 || undefined }),
          ...{ base, bases: union(change.bases, [base]), unpushed: { commit, replaces, conflicts } },
        },
      };
    }
    case "reverted":
      return { change: updateRevert(change, { done: true }) };
  }
}

/** Nothing, where the change is no revert. */
export function updateRevert({ revert }: Pick<Change, "revert">, changed: Partial<Revert>): Pick<Change, "revert"> {
  return revert ? { revert: { ...revert, ...changed } } : {};
}
