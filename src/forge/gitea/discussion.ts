import type { Comment } from "../../domain/issue.ts";
import type { Reviews } from "../../domain/pull-request.ts";
import type { Client } from "./client.ts";
import { commentOf } from "./issue-reader.ts";
import { commentSchema, inlineSchema, listOf, reviewSchema } from "./schemas.ts";

/** The list also holds unsubmitted reviews and review requests. */
const SUBMITTED: Readonly<Record<string, "approved" | "changes" | "commented">> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changes",
  COMMENT: "commented",
};

export async function readDiscussion(client: Client, number: number): Promise<{ comments: Comment[] } & Reviews> {
  const comments = await client.list(`/issues/${number}/comments`, listOf(commentSchema));
  const reviews: Reviews["reviews"][number][] = [];
  const inline: Reviews["inline"][number][] = [];
  for (const review of await client.list(`/pulls/${number}/reviews`, listOf(reviewSchema))) {
    const state = SUBMITTED[review.state];
    if (!state) continue;
    const { id, user, body, commit_id, dismissed } = review;
    reviews.push({ id, ...user, body, commit: commit_id, state: dismissed ? "dismissed" : state });
    if (review.comments_count === 0) continue;
    for (const note of await client.get(`/pulls/${number}/reviews/${id}/comments`, listOf(inlineSchema))) {
      // A comment on a removed line has position 0.
      inline.push({ id: note.id, ...note.user, body: note.body, path: note.path, line: note.position || undefined });
    }
  }
  return { comments: comments.map(commentOf), reviews, inline: inline.sort((a, b) => a.id - b.id) };
}
