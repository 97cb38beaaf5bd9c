import { z } from "zod";
import type { Discussion, Review } from "../../domain/pull-request.ts";
import type { Client } from "./client.ts";
import { bodyOf, isDenied, refusal } from "./errors.ts";
import { readPull } from "./pull-requests.ts";
import { comment, text, time, user } from "./schemas.ts";

/** `PENDING`, a review that its author has not sent, is left out. */
const STATES: Readonly<Record<string, Review["state"]>> = {
  APPROVED: "approved",
  CHANGES_REQUESTED: "changes",
  COMMENTED: "commented",
  DISMISSED: "dismissed",
};

const review = z.object({ id: z.number(), user, body: text, state: z.string(), commit_id: text, submitted_at: text });
const inlineComment = z.object({
  id: z.number(),
  user,
  body: text,
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  side: text,
  diff_hunk: text,
  created_at: time,
  in_reply_to_id: z.number().nullish(),
  pull_request_review_id: z.number().nullish(),
});

export async function readReviews(client: Client, number: number): Promise<Review[]> {
  const all = await client.list(`${client.root}/pulls/${number}/reviews`, z.array(review));
  // GitHub lists reviews in the order they were started, not submitted.
  all.sort((one, other) => one.submitted_at.localeCompare(other.submitted_at));
  return all.flatMap(({ id, user, body, state: raw, commit_id, submitted_at }) => {
    const state = STATES[raw];
    const at = Date.parse(submitted_at) || 0;
    return state ? [{ id, author: user.login, bot: user.bot, body, at, state, commit: commit_id }] : [];
  });
}

/** Skips lists that are known to be empty, since the first request for each counts against the quota. */
export async function readDiscussion(client: Client, number: number): Promise<Discussion> {
  const [pull, reviews] = await Promise.all([readPull(client, number), readReviews(client, number)]);
  const [comments, onLines] = await Promise.all([
    pull.comments > 0 ? client.list(`${client.root}/issues/${number}/comments`, z.array(comment)) : [],
    pull.review_comments + reviews.length > 0
      ? client.list(`${client.root}/pulls/${number}/comments`, z.array(inlineComment))
      : [],
  ]);
  const sent = new Set(reviews.map(({ id }) => id));
  const inline = onLines
    .filter(({ pull_request_review_id: id }) => !id || sent.has(id))
    .map(({ id, user, body, path, ...note }) => ({
      ...{ id, author: user.login, bot: user.bot, body, at: note.created_at, path },
      // Once the line has changed, only its number in the commit that was reviewed is left.
      line: note.side === "LEFT" ? undefined : (note.line ?? note.original_line ?? undefined),
      hunk: note.diff_hunk,
      thread: String(note.in_reply_to_id ?? id),
      review: note.pull_request_review_id ?? undefined,
    }));
  return { comments, reviews, inline };
}

export async function replyInThread(client: Client, number: number, thread: string, body: string): Promise<boolean> {
  const path = `${client.root}/pulls/${number}/comments/${thread}/replies`;
  const reply = await client.call({ method: "POST", path, body: { body } });
  if (reply.status === 404 || reply.status === 422) return false;
  bodyOf(reply, z.object({ id: z.number() }));
  return true;
}

export async function requestReview(client: Client, number: number, login: string): Promise<void> {
  const path = `${client.root}/pulls/${number}/requested_reviewers`;
  const reply = await client.call({ method: "POST", path, body: { reviewers: [login] } });
  if (!reply.ok && !isDenied(reply) && reply.status !== 422) throw refusal(reply);
}
