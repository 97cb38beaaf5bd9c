import type { Issue } from "../issue.ts";
import type { IssueState } from "../journal/state.ts";
import { markerOf } from "../text/posting.ts";

/** How long a write whose reply was lost is given to show, before it is taken not to have happened. */
export const UNCONFIRMED_MS = 5000;
/** How long a confirmed comment may be missing, before it is taken to have been deleted. */
const CONFIRMED_MS = 30_000;

/** Whether a remote forge may have yet to show something that we created. To go by this read could create it twice. */
export function lacksOwnWrite({ forge, epic }: IssueState, issue: Issue, now: number): boolean {
  const { lastPost, replyingAt } = forge;
  if (replyingAt !== undefined && now < replyingAt + UNCONFIRMED_MS) return true;
  const unfiled = [...(epic?.children.filter(({ number }) => number === undefined) ?? []), ...forge.lessons];
  if (unfiled.some(({ triedAt = 0 }) => now < triedAt + UNCONFIRMED_MS)) return true;
  if (!lastPost || now >= lastPost.at + (lastPost.confirmed ? CONFIRMED_MS : UNCONFIRMED_MS)) return false;
  return !issue.comments.some(({ body }) => markerOf(body)?.key === lastPost.key);
}
