import type { Comment, Issue } from "../../domain/issue.ts";
import { markerOf } from "../../domain/text/posting.ts";
import type { Pipeline } from "../pipeline.ts";
import { mayStartWork } from "./trust.ts";

/**
 * The issue's status comment: the earliest one, whichever installation wrote it. When two start on an issue at once,
 * both therefore find the same. Anyone can type a marker, so its author must be someone who could run the pipeline.
 */
export async function findStatusComment(
  pipeline: Pick<Pipeline, "settings" | "forge">,
  issue: Issue,
): Promise<Comment | undefined> {
  for (const comment of issue.comments) {
    if (markerOf(comment.body)?.key !== "status") continue;
    if (comment.bot || (await mayStartWork(pipeline, comment.author))) return comment;
  }
  return undefined;
}

/** The local forge's issues are in the installation's own database, so they can be nobody else's. */
export function belongsToAnother(
  { forge, installation }: Pick<Pipeline, "forge" | "installation">,
  status: Comment | undefined,
): boolean {
  return forge.server !== undefined && status !== undefined && markerOf(status.body)?.installation !== installation;
}
