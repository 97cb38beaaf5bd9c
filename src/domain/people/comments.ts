import type { Comment, Issue } from "../issue.ts";
import type { Entry, Event, EventOf } from "../journal/events.ts";
import { preview } from "../journal/fold.ts";
import type { IssueState } from "../journal/state.ts";
import { stageOfLabel } from "../labels.ts";
import { markedComments, markerOf, ownComments } from "../text/posting.ts";
import { readChoice } from "./choice.ts";
import { directiveIn, nearMissIn, newText } from "./comment-text.ts";
import { aside, DIRECTIVES, goOn, notADirective, type Order } from "./directives.ts";
import { holdRow } from "./holds.ts";
import { includeEvents } from "./outsiders.ts";
import { letterOf } from "./question.ts";

// How a comment becomes events, from top to bottom: which are new, whose count, and whether each is a directive or a reply.

/** Where a comment was written, if not on the issue. */
export interface Origin {
  onPullRequest?: true;
  /** The number of the issue or pull request. */
  on?: number;
  thread?: string;
  /** Set for a review or a line comment, whose id is of another sequence. */
  key?: string;
}

/** A trusted person's comment. `early` means that it was written before the open request was posted. */
export type TrustedComment = Pick<Comment, "id" | "author" | "body"> & Origin & { early: boolean };

interface Surroundings {
  issue: Issue;
  /** All that are on the issue and its pull request. */
  all: readonly (Comment & Origin)[];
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

/** People's comments, of those on the issue and its pull request, that the journal does not have. Oldest first. */
export function unreadComments({ forge }: IssueState, comments: readonly (Comment & Origin)[]): (Comment & Origin)[] {
  const known = new Set([...forge.seenComments, ...markedComments(comments).map(({ id }) => id)]);
  return comments.filter(({ id }) => !known.has(id)).sort((one, other) => one.id - other.id);
}

/**
 * The edits and deletions of comments that were heard. `read` has the numbers of the issue and pull request that `comments`
 * are from. An edit carries out no directive, and an outsider's is not taken, since nobody has vouched for it.
 * The read may lag behind comments that were heard after `lagsTo`.
 */
export function commentChanges(
  state: IssueState,
  comments: readonly Comment[],
  read: readonly number[],
  lagsTo: number,
): Event[] {
  const bodies = new Map(comments.map(({ id, body }) => [id, body]));
  return state.comments.flatMap(({ id, body, key, on, deleted, outsider, included, at }): Event[] => {
    if (key !== undefined) return [];
    const now = bodies.has(id) && (outsider || included) ? body : bodies.get(id);
    if (now !== undefined) return now === body && !deleted ? [] : [{ type: "comment_changed", id, body: now }];
    const wasRead = on === undefined ? state.branchHeads.length === 0 : read.includes(on);
    const mayLag = at > lagsTo && !comments.some((other) => other.id > id);
    return wasRead && !deleted && !mayLag ? [{ type: "comment_changed", id }] : [];
  });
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
    const { id, author, body, at, key, on, trusted } = comment;
    const wasHandled = key ? state.change.handledRemarks.includes(key) : id <= state.forge.handledUpTo;
    const isNew = at >= joinedAt && !wasHandled;
    if (trusted && isNew) toApply.push({ ...comment, early: key ? at < request.at : id < request.id });
    else if (trusted) context.push(heardEvent(comment));
    else if (surroundings.remote && isNew && isAuthorsReply(state, comment)) {
      context.push({ type: "heard", id, author, body, on, outsider: true });
    } else context.push({ type: "ignored", id });
  }
  const events = [...context, ...applyComments(state, toApply)];
  for (const comment of comments.filter(({ trusted, body }) => trusted && directiveIn(body)?.verb === "include")) {
    const latest = preview(state, events);
    const included = includeEvents(latest, comment, surroundings.all);
    // One that is only context has been answered before, or is from before the issue was labelled.
    const isAnswered = latest.finishedAt === undefined && toApply.some(({ id }) => id === comment.id);
    events.push(...(included?.events ?? []));
    if (included && isAnswered) events.push(whereAsked(aside(comment.author, included.reply), comment));
  }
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

function heardEvent({ id, author, body, key, on }: Omit<TrustedComment, "early">): EventOf<"heard"> {
  return key ? { type: "heard", id: 0, key, author, body } : { type: "heard", id, author, body, on };
}

/** A parked issue waits for its author, trusted or not. */
function isAuthorsReply(state: IssueState, { author, body, bot }: Comment): boolean {
  return (
    state.open && state.place === "parked" && author === state.author && !bot && !directiveIn(body) && !nearMissIn(body)
  );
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
  for (const comment of placed) {
    // On a pull request it may be meant for another bot, and is a remark like any other.
    const word =
      (!comment.onPullRequest || awaitsReply(before)) && before.finishedAt === undefined && nearMissIn(comment.body);
    if (!word) continue;
    const refusal = notADirective(state, word);
    results.set(comment.position, { refusal });
    add([whereAsked(aside(comment.author, refusal), comment)]);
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
  // Only from `/revert` on is a merged issue in the pipeline again, for the others to act on.
  const revertAt = found.find(({ verb }) => verb === "revert")?.position;
  const phase = ({ position }: Order): number => (revertAt === undefined ? 0 : Math.sign(position - revertAt));
  return found
    .map((order) => {
      const { yieldsTo } = DIRECTIVES[order.verb];
      const overruled = found.some(({ position, verb }) => position > order.position && yieldsTo.includes(verb));
      return { ...order, overruled };
    })
    .sort((one, other) => phase(one) - phase(other) || DIRECTIVES[one.verb].rank - DIRECTIVES[other.verb].rank);
}

function follow(state: IssueState, order: Order): Event[] | string {
  const row = DIRECTIVES[order.verb];
  if (state.finishedAt === undefined || row.anyTime) return row.follow(state, order);
  return `\`/${order.verb}\` does nothing here: this issue is ${state.open ? "not in the pipeline" : "closed"}.`;
}

function remindOfChildren({ epic }: IssueState, { verb, author }: Order): Event[] {
  const open = epic?.children.flatMap(({ number, state }) => (number && state === "open" ? `#${number}` : [])) ?? [];
  if (open.length === 0 || !DIRECTIVES[verb].skipsChildren) return [];
  return [aside(author, `\`/${verb}\` applies to this issue alone. To reach ${open.join(", ")}, comment there.`)];
}

function awaitsReply(state: IssueState): boolean {
  return state.open && (holdRow(state)?.reply ?? "note") !== "note";
}

/** Whether the comment is the reply that the issue is waiting for. */
function isReply(state: IssueState, { body, early }: TrustedComment): boolean {
  if (!awaitsReply(state) || early || replyText(body) === "" || nearMissIn(body)) return false;
  const directive = directiveIn(body);
  const question = state.stay.hold?.question;
  if (directive?.verb !== "choose" || !question) return !directive;
  // "/choose Z" is a slip to point out, but "/choose B, but weekly" is a reply to interpret.
  return readChoice(body, question) !== undefined || directive.text.length > 2;
}

/** A forge takes a comment with no text at all only if it has files. */
function replyText(body: string): string {
  return body === "" ? "(See the attached files.)" : newText(body);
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
  const text = replies.map(({ body }) => replyText(body)).join("\n\n");
  return [goOn(state, by, `${by} replied.`, { kind: "reply", text })];
}
