import { z } from "zod";
import type { Comment } from "../../domain/issue.ts";
import type { Reviews } from "../../domain/pull-request.ts";
import type { Client } from "./client.ts";
import { readPull } from "./pull-requests.ts";
import { comment, text, user } from "./schemas.ts";

type Review = Reviews["reviews"][number];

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
  pull_request_review_id: z.number().nullish(),
});

export async function readReviews(client: Client, number: number): Promise<Review[]> {
  const all = await client.list(`${client.root}/pulls/${number}/reviews`, z.array(review));
  // GitHub lists reviews in the order they were started, not submitted.
  all.sort((one, other) => one.submitted_at.localeCompare(other.submitted_at));
  return all.flatMap(({ id, user, body, state: raw, commit_id }) => {
    const state = STATES[raw];
    return state ? [{ id, author: user.login, bot: user.bot, body, state, commit: commit_id }] : [];
  });
}

/** Skips lists that are known to be empty, since the first request for each counts against the quota. */
export async function readDiscussion(client: Client, number: number): Promise<{ comments: Comment[] } & Reviews> {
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
    .map(({ id, user, body, path, line }) => ({
      id,
      author: user.login,
      bot: user.bot,
      body,
      path,
      line: line ?? undefined,
    }));
  return { comments, reviews, inline };
}
