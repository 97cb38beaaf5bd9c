import type { Comment, Issue } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { stageOfLabel } from "../../domain/labels.ts";
import { directiveIn } from "../../domain/people/comment-text.ts";
import { applyComments, type Remark } from "../../domain/people/comments.ts";
import { markedComments, markerOf, ownComments } from "../../domain/text/posting.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { isTrusted } from "./trust.ts";

/**
 * Journals the new comments on the issue and its pull request, together with whatever they set in motion.
 * False if some must be looked at again, because their author's permission could not be found out.
 */
export async function observeComments(
  pipeline: Pipeline,
  journal: Journal,
  issue: Issue,
  onPullRequest: readonly Comment[],
): Promise<boolean> {
  const { state } = journal;
  const self = await pipeline.forge.self();
  const known = new Set([...state.forge.seenComments, ...markedComments(issue.comments).map(({ id }) => id)]);
  const unread = [...issue.comments, ...onPullRequest].filter(({ id }) => !known.has(id));
  const request = state.hold?.notice;
  const askedAt =
    request === undefined
      ? 0
      : (state.hold?.commentId ?? ownComments(issue.comments, self).get(request)?.id ?? Infinity);
  const joinedAt = joined(pipeline, issue, state);

  const inert: Event[] = [];
  const remarks: Remark[] = [];
  let complete = true;
  for (const comment of unread.sort((one, other) => one.id - other.id)) {
    const { id, author, body, at } = comment;
    const trusted = await standingOf(pipeline, comment);
    if (trusted === undefined) complete = false;
    else if (trusted && at < joinedAt) inert.push({ type: "heard", id, author, body });
    else if (trusted) remarks.push({ id, author, body, early: id < askedAt });
    else if (isOutsidersReply(pipeline, state, comment) && at >= joinedAt) {
      inert.push({ type: "heard", id, author, body, outsider: true });
    } else inert.push({ type: "ignored", id });
  }
  await journal.update((now) => [...inert, ...applyComments(now, remarks)]);
  if (inert.some((event) => event.type === "heard" && event.outsider)) await journal.update(wakeForOutsider);
  return complete;
}

/** Undefined where the look-up failed. A directive may be a "stop", so nothing goes on until its author is known. */
async function standingOf(pipeline: Pipeline, { author, body, bot }: Comment): Promise<boolean | undefined> {
  try {
    // An App is a bot, and what a person says through the dashboard or a command is posted in its name.
    return (!bot || author === (await pipeline.forge.self())) && (await isTrusted(pipeline, author));
  } catch (error) {
    if (directiveIn(body)) throw error;
    return undefined;
  }
}

/** A parked issue waits for its author, whoever that is. */
function isOutsidersReply({ forge }: Pipeline, state: IssueState, { author, body, bot }: Comment): boolean {
  const asked = state.open && state.place === "parked" && author === state.author;
  return forge.server !== undefined && asked && !bot && !directiveIn(body);
}

function wakeForOutsider({ place, author }: IssueState): Event[] {
  return place === "parked" ? [{ type: "moved", to: "triage", by: author, reason: `${author} replied.` }] : [];
}

/**
 * Comments from before this time are context, and set nothing in motion: those written before the issue was first
 * labelled and, where an earlier journal has been lost, those that it must already have acted on.
 */
function joined({ settings }: Pipeline, issue: Issue, { startedAt }: IssueState): number {
  const labellings = issue.history.filter(
    (change) =>
      change.kind === "labelled" && change.at <= startedAt && stageOfLabel(settings.label_prefix, change.label),
  );
  const handledBefore = issue.comments.some(({ body, at }) => at < startedAt && markerOf(body));
  return labellings.at(handledBefore ? -1 : 0)?.at ?? 0;
}
