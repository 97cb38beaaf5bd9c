import type { Comment, Issue } from "../issue.ts";
import type { Entry, Event, EventOf } from "../journal/events.ts";
import { preview } from "../journal/fold.ts";
import type { IssueState } from "../journal/state.ts";
import { stageOfLabel } from "../labels.ts";
import { markedComments, markerOf, ownComments } from "../text/posting.ts";
import { readChoice } from "./choice.ts";
import { directiveIn, newText } from "./comment-text.ts";
import { aside, DIRECTIVES, goOn, type Order } from "./directives.ts";
import { holdRow } from "./holds.ts";
import { letterOf } from "./question.ts";

// How a comment becomes events, from top to bottom: which are new, whose count, and whether each is a directive or a reply.

/** Where a comment was written, if not on the issue. */
export interface Origin {
  onPullRequest?: true;
  thread?: string;
  /** Set for a review or a line comment, whose id is of another sequence. */
  key?: string;
}

/** A trusted person's comment. `early` means that it was written before the open request was posted. */
export type TrustedComment = Pick<Comment, "id" | "author" | "body"> & Origin & { early: boolean };

interface Surroundings {
  issue: Issue;
  /** The account that the pipeline writes as. */
  self: string;
  labelPrefix: string;
  /** Only a remote forge has outsiders. */
  remote: boolean;
}

const RETRACTED = "`/approve` was not followed, since a later comment asks for something else.";
const UNTRUSTED = "The pipeline ignored the comment, since its author is not trusted to steer.";
const ONLY_A_NOTE =
  "It is only a note for later runs: no request was waiting for an answer, or all of it is a quotation.";

/** People's comments on the issue and its pull request that the journal does not have, oldest first. */
export function unreadComments(
  { forge }: IssueState,
  onIssue: readonly Comment[],
  onPullRequest: readonly Comment[] = [],
): (Comment & Origin)[] {
  const marked = [...markedComments(onIssue), ...markedComments(onPullRequest)];
  const known = new Set([...forge.seenComments, ...marked.map(({ id }) => id)]);
  return [...onIssue, ...onPullRequest.map((comment) => ({ ...comment, onPullRequest: true as const }))]
    .filter(({ id }) => !known.has(id))
    .sort((one, other) => one.id - other.id);
}

/**
 * The events for new comments, which are in the order written. They are appended together with their effects, which is
 * why each acts exactly once.
 */
export function commentEvents(
  state: IssueState,
  comments: readonly (Comment & Origin & { trusted: boolean })[],
  surroundings: Surroundings,
): Event[] {
  const [joinedAt, request] = [joinTime(state, surroundings), requestOf(state, surroundings)];
  const context: Event[] = [];
  const toApply: TrustedComment[] = [];
  for (const comment of comments) {
    const { id, author, body, at, key, trusted } = comment;
    const wasHandled = key ? state.change.handledRemarks.includes(key) : id <= state.forge.handledUpTo;
    const isNew = at >= joinedAt && !wasHandled;
    if (trusted && isNew) toApply.push({ ...comment, early: key ? at < request.at : id < request.id });
    else if (trusted) context.push(heardEvent(comment));
    else if (surroundings.remote && isNew && isAuthorsReply(state, comment)) {
      context.push({ type: "heard", id, author, body, outsider: true });
    } else context.push({ type: "ignored", id });
  }
  const events = [...context, ...applyComments(state, toApply)];
  const authorReplied = context.some((event) => event.type === "heard" && event.outsider);
  if (!authorReplied || preview(state, events).place !== "parked") return events;
  return [...events, { type: "moved", to: "triage", by: state.author, reason: `${state.author} replied.` }];
}

/**
 * Comments from before this time are context, and have no effect: those written before the issue was first labelled and,
 * if an earlier journal has been lost, those that it must already have acted on.
 */
export function joinTime(
  { startedAt }: IssueState,
  { issue, labelPrefix }: Pick<Surroundings, "issue" | "labelPrefix">,
): number {
  const labellings = issue.history.filter(
    (entry) => entry.kind === "labelled" && entry.at <= startedAt && stageOfLabel(labelPrefix, entry.label),
  );
  const handledBefore = issue.comments.some(({ body, at }) => at < startedAt && markerOf(body));
  return labellings.at(handledBefore ? -1 : 0)?.at ?? 0;
}

/** The comment that made the open request. Until that is posted, every comment comes before it. */
function requestOf({ stay: { hold } }: IssueState, { issue, self }: Surroundings): Pick<Comment, "id" | "at"> {
  if (hold?.notice === undefined) return { id: 0, at: 0 };
  const posted = ownComments(issue.comments, self).get(hold.notice);
  return { id: hold.commentId ?? posted?.id ?? Infinity, at: posted?.at ?? (hold.commentId ? 0 : Infinity) };
}

function heardEvent({ id, author, body, key }: Omit<TrustedComment, "early">): EventOf<"heard"> {
  return key ? { type: "heard", id: 0, key, author, body } : { type: "heard", id, author, body };
}

/** A parked issue waits for its author, trusted or not. */
function isAuthorsReply(state: IssueState, { author, body, bot }: Comment): boolean {
  return state.open && state.place === "parked" && author === state.author && !bot && !directiveIn(body);
}

/** What trusted people's comments do, when they are read together: first the directives, then the replies. */
export function applyComments(before: IssueState, comments: readonly TrustedComment[]): Event[] {
  const heard = comments.map(heardEvent);
  const results = new Map<number, Pick<EventOf<"heard">, "followed" | "refusal">>();
  const events: Event[] = [];
  let state = preview(before, heard);
  const add = (more: readonly Event[]): void => {
    events.push(...more);
    state = preview(state, more);
  };

  const placed = comments.map((comment, position) => ({ ...comment, position }));
  const replies = placed.filter((comment) => isReply(before, comment));
  for (const order of ordersIn(placed.filter((comment) => !replies.includes(comment)))) {
    const retracted = order.verb === "approve" && replies.some(({ position }) => position > order.position);
    const effect = retracted ? RETRACTED : follow(state, order);
    results.set(order.position, typeof effect === "string" ? { refusal: effect } : { followed: true });
    const effects =
      typeof effect === "string" ? [aside(order.author, effect)] : [...effect, ...remindOfChildren(state, order)];
    add(effects.map((event) => whereAsked(event, order)));
  }
  if (state.place === before.place && state.stay.hold?.key === before.stay.hold?.key) {
    add(answer(state, replies));
    for (const { position } of replies) results.set(position, { followed: true });
  }
  return [...heard.map((event, position) => ({ ...event, ...results.get(position) })), ...events];
}

/** A directive is answered where it was written. */
function whereAsked(event: Event, { onPullRequest, thread }: Origin): Event {
  return onPullRequest && event.type === "notice" && event.aside ? { type: "reply", text: event.text, thread } : event;
}

export type CommentOutcome = { state: "waiting" | "done" } | { state: "refused"; reason: string };

/** What came of a comment that was meant to be acted on. */
export function outcomeOf(entries: readonly Entry[], id: number): CommentOutcome {
  for (const { event } of entries) {
    if (event.type === "ignored" && event.id === id) return { state: "refused", reason: UNTRUSTED };
    if (event.type !== "heard" || event.id !== id) continue;
    return event.followed ? { state: "done" } : { state: "refused", reason: event.refusal ?? ONLY_A_NOTE };
  }
  return { state: "waiting" };
}

/** The directives among the comments, in the order in which to apply them. */
function ordersIn(comments: readonly (TrustedComment & { position: number })[]): (Order & Origin)[] {
  const found = comments.flatMap(({ body, ...comment }) => {
    const directive = directiveIn(body);
    return directive ? [{ ...comment, ...directive }] : [];
  });
  return found
    .map((order) => {
      const { yieldsTo } = DIRECTIVES[order.verb];
      const overruled = found.some(({ position, verb }) => position > order.position && yieldsTo.includes(verb));
      return { ...order, overruled };
    })
    .sort((one, other) => DIRECTIVES[one.verb].rank - DIRECTIVES[other.verb].rank);
}

function follow(state: IssueState, order: Order): Event[] | string {
  if (state.finishedAt === undefined) return DIRECTIVES[order.verb].follow(state, order);
  return `\`/${order.verb}\` does nothing here: this issue is ${state.open ? "not in the pipeline" : "closed"}.`;
}

function remindOfChildren({ epic }: IssueState, { verb, author }: Order): Event[] {
  const open = epic?.children.flatMap(({ number, state }) => (number && state === "open" ? `#${number}` : [])) ?? [];
  if (open.length === 0 || !DIRECTIVES[verb].skipsChildren) return [];
  return [aside(author, `\`/${verb}\` applies to this issue alone. To reach ${open.join(", ")}, comment there.`)];
}

/** Whether the comment is the reply that the issue is waiting for. */
function isReply(state: IssueState, { body, early }: TrustedComment): boolean {
  const takes = holdRow(state)?.reply ?? "note";
  if (takes === "note" || !state.open || early || newText(body) === "") return false;
  const directive = directiveIn(body);
  const question = state.stay.hold?.question;
  if (directive?.verb !== "choose" || !question) return !directive;
  // "/choose Z" is a slip to point out, but "/choose B, but weekly" is a reply to interpret.
  return readChoice(body, question) !== undefined || directive.text.length > 2;
}

/** Replies are read together, so that "B" followed by "no, wait" is not taken for B. */
function answer(state: IssueState, replies: readonly TrustedComment[]): Event[] {
  const by = replies.at(-1)?.author;
  if (by === undefined) return [];
  const question = state.stay.hold?.question;
  const [option, ...others] = new Set(replies.map(({ body }) => question && readChoice(body, question)));
  if (option !== undefined && others.length === 0) {
    return [goOn(state, by, `${by} chose ${letterOf(option)}.`, { kind: "choice", option })];
  }
  const text = replies.map(({ body }) => newText(body)).join("\n\n");
  return [goOn(state, by, `${by} replied.`, { kind: "reply", text })];
}
