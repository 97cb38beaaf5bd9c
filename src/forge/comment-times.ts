import type { Comment } from "../domain/issue.ts";

/** GitHub and Gitea give a comment that was never edited the same time twice. */
export function timesOf(written: { created_at: number; updated_at: number }): Pick<Comment, "at" | "editedAt"> {
  const { created_at, updated_at } = written;
  return { at: created_at, ...(updated_at > created_at && { editedAt: updated_at }) };
}
