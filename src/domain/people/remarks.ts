import type { Comment } from "../issue.ts";
import type { Event } from "../journal/events.ts";
import type { Remark } from "../journal/pull-request-events.ts";
import type { IssueState } from "../journal/state.ts";
import type { Discussion, LineComment, Review } from "../pull-request.ts";
import { cut } from "../text/format.ts";
import { markerOf, withoutMarker } from "../text/posting.ts";
import { type Directive, directiveIn, newText } from "./comment-text.ts";
import type { Origin } from "./comments.ts";
import { courtesyIn } from "./courtesy.ts";
import { pointToApprove } from "./replies.ts";

// Which of the things written on a pull request are directives, and which are remarks that need a change or a reply.

/** `pipeline` is one of our own comments. An outsider's has no voice. */
export type Voice = "person" | "bot" | "pipeline";

/** A plain comment, a review's summary or a line comment, by someone who has a voice. */
export interface Post extends Comment {
  key: string;
  voice: Voice;
  /** The review that it is the summary of, or belongs to. */
  review?: Review;
  onLine?: LineComment;
}

const MAX_ROUNDS_WITH_A_BOT = 3;
const EARLIER_SHOWN = 8;
const EARLIER_LENGTH = 2000;
const HUNK_LENGTH = 3000;
const DELETED = "(This remark has been deleted.)";

/** All three kinds in one list, oldest first. */
export function postsIn(
  { comments, reviews, inline }: Discussion,
  voiceOf: (comment: Comment) => Voice | undefined,
): Post[] {
  const voiced = (kind: string, comment: Comment, more?: Pick<Post, "review" | "onLine">): Post[] => {
    const voice = voiceOf(comment);
    const { id, author, bot, body, at } = comment;
    return voice ? [{ id, author, bot, body, at, key: `${kind}-${id}`, voice, ...more }] : [];
  };
  return [
    ...comments.flatMap((comment) => voiced("comment", comment)),
    ...reviews.flatMap((review) => voiced("review", review, { review })),
    ...inline.flatMap((onLine) =>
      voiced("inline", onLine, { onLine, review: reviews.find(({ id }) => id === onLine.review) }),
    ),
  ].sort((one, other) => one.at - other.at);
}

/** The directives in people's reviews and line comments that the journal does not have. */
export function unreadDirectives({ comments }: IssueState, posts: readonly Post[]): (Comment & Origin)[] {
  return posts.flatMap((post) => {
    const key = `directive-${post.key}`;
    const isUnread = post.voice === "person" && !isPlain(post) && !comments.some((heard) => heard.key === key);
    return isUnread && directiveIn(post.body) ? { ...post, key, onPullRequest: true, thread: post.onLine?.thread } : [];
  });
}

/** The events for the posts that are new. From before `joinedAt`, only reviews of the present `head` count. */
export function remarkEvents(
  state: IssueState,
  posts: readonly Post[],
  { number, head, joinedAt }: { number: number; head: string; joinedAt: number },
): Event[] {
  const { remarks, handledRemarks } = state.change;
  const known = new Set([...handledRemarks, ...remarks.map(({ key }) => key)]);
  const fresh = posts.filter(
    ({ key, voice, at, review }) =>
      voice !== "pipeline" && !known.has(key) && (at >= joinedAt || review?.commit === head),
  );
  // On Gitea a reply joins the review that began its thread, however much later it is written.
  const asksChanges = ({ review }: Post): boolean =>
    review?.state === "changes" && fresh.some(({ key }) => key === `review-${review.id}`);

  return fresh.flatMap((post): Event[] => {
    const { key, author, body, voice, onLine, review } = post;
    const directive = voice === "person" ? directiveIn(body) : undefined;
    if (directive && !saysMore(directive, body)) return [];

    const courtesy = asksChanges(post) && !onLine ? undefined : courtesyIn(body);
    if (courtesy === "approval" && voice === "person" && review?.state !== "approved" && !asksChanges(post)) {
      return pointToApprove(state, post);
    }
    if (courtesy) return [];
    if (voice === "bot" && hasHadItsReplies(state, post, head))
      return [{ type: "remarks_answered", answers: [{ key }] }];

    const remark: Remark = {
      ...{ key, pullRequest: number, author, body, earlier: earlierThan(post, posts) },
      ...(voice === "bot" && { bot: true }),
      ...(asksChanges(post) && { asksChanges: true }),
      ...(onLine && { onLine: placeOf(onLine) }),
    };
    return [{ type: "remarked", remark }];
  });
}

/** The edits to remarks that are still open. One that is gone stays open, since the read may only lag. */
export function remarkChanges({ change }: IssueState, posts: readonly Post[], pullRequest: number): Event[] {
  return change.remarks.flatMap(({ key, body: before, pullRequest: on }): Event[] => {
    const mayBeDeleted = on === pullRequest && /^(comment|inline)-/.test(key);
    const body = posts.find((post) => post.key === key)?.body ?? (mayBeDeleted ? DELETED : before);
    return body === before ? [] : [{ type: "remark_changed", key, body }];
  });
}

function isPlain({ review, onLine }: Post): boolean {
  return !review && !onLine;
}

/** A bot may answer each reply of ours. While the code stays as it is, it gets one in a thread, and few in all. */
function hasHadItsReplies({ change }: IssueState, { author, onLine }: Post, head: string): boolean {
  const replied = change.answeredRemarks.filter((old) => old.author === author && old.reply && old.commit === head);
  const inThisThread = onLine !== undefined && replied.some((old) => old.onLine?.thread === onLine.thread);
  return inThisThread || new Set(replied.map(({ run }) => run)).size >= MAX_ROUNDS_WITH_A_BOT;
}

/** Whoever steers is told what came of it. After another directive, a few words are its reason, and ask for nothing. */
function saysMore({ verb, text }: Directive, body: string): boolean {
  if (verb === "remember") return false;
  return verb === "steer" ? text !== "" : /[?\n]/.test(newText(body)) && !courtesyIn(text);
}

function placeOf({ path, line, hunk, thread }: LineComment): Remark["onLine"] {
  return { path, line, thread, hunk: hunk.slice(-HUNK_LENGTH).replace(/^\p{Cs}/u, "") };
}

function earlierThan(post: Post, posts: readonly Post[]): Remark["earlier"] {
  const thread = posts
    .slice(0, posts.indexOf(post))
    .filter(({ onLine, body }) => onLine?.thread === post.onLine?.thread && body.trim() !== "")
    .filter(({ body }) => markerOf(body)?.key !== "status");
  // People's plain comments are in every prompt already, so the conversation is needed only once we have spoken in it.
  if (!post.onLine && !thread.some(({ voice }) => voice === "pipeline")) return [];
  return thread.slice(-EARLIER_SHOWN).map(({ author, body, voice }) => ({
    author: voice === "pipeline" ? undefined : author,
    body: cut(withoutMarker(body), EARLIER_LENGTH),
  }));
}
