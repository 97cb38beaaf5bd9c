import type { Discussion, LineComment, Review } from "../../domain/pull-request.ts";
import { type Client, failureOf } from "./client.ts";
import { commentOf } from "./issue-reader.ts";
import { commentSchema, inlineSchema, listOf, reviewSchema } from "./schemas.ts";

/** The list also holds unsubmitted reviews and review requests. */
const SUBMITTED: Readonly<Record<string, Review["state"]>> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changes",
  COMMENT: "commented",
};

export async function readDiscussion(client: Client, number: number): Promise<Discussion> {
  const comments = await client.list(`/issues/${number}/comments`, listOf(commentSchema));
  const reviews: Review[] = [];
  const inline: LineComment[] = [];
  for (const review of await client.list(`/pulls/${number}/reviews`, listOf(reviewSchema))) {
    const state = SUBMITTED[review.state];
    if (!state) continue;
    const { id, user, body, commit_id, dismissed, submitted_at } = review;
    reviews.push({ id, ...user, body, at: submitted_at, commit: commit_id, state: dismissed ? "dismissed" : state });
    if (review.comments_count === 0) continue;
    for (const note of await client.get(`/pulls/${number}/reviews/${id}/comments`, listOf(inlineSchema))) {
      const { path, position, original_position, diff_hunk: hunk } = note;
      // A thread is the comments on one line. A removed line has only its old position.
      const thread = `${position || -original_position}:${path}`;
      inline.push({ ...commentOf(note), path, line: position || undefined, hunk, thread, review: id });
    }
  }
  return { comments: comments.map(commentOf), reviews, inline: inline.sort((a, b) => a.id - b.id) };
}

/** The API has no replies, so this submits a review with one comment on the thread's line. */
export async function replyInThread(client: Client, number: number, thread: string, body: string): Promise<boolean> {
  const reviews = `/pulls/${number}/reviews`;
  // Gitea would publish the unsubmitted one along with it.
  if ((await client.list(reviews, listOf(reviewSchema))).some(({ state }) => state === "PENDING")) return false;
  const line = Number.parseInt(thread, 10);
  const position = line < 0 ? { old_position: -line } : { new_position: line };
  const comment = { path: thread.slice(thread.indexOf(":") + 1), body, ...position };
  await client.write("POST", reviews, { event: "COMMENT", comments: [comment] }, reviewSchema);
  return true;
}

export async function requestReview(client: Client, number: number, login: string): Promise<void> {
  const reply = await client.send("POST", `/pulls/${number}/requested_reviewers`, { reviewers: [login] });
  if (!reply.ok && ![403, 404, 422].includes(reply.status)) throw failureOf(reply);
}
