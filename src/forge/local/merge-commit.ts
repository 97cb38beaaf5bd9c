import { type Committer, commitTree } from "../../git/commit.ts";
import { mergeBase } from "../../git/history.ts";
import { copyCommits, landedTree } from "../../git/merge.ts";
import type { Mirror } from "../../git/mirror.ts";
import type { MergeRequest } from "../../ports/forge.ts";

/** Where, when and as whom commits are made. The same context and request always give the same commit. */
export interface CommitContext {
  mirror: Mirror;
  committer: Committer;
  at: number;
}

type Built =
  { kind: "commit"; commit: string; tree: string } | { kind: "conflict"; files: readonly string[] } | { kind: "empty" };

/** Builds the commit that the base is to be fast-forwarded to. By any method, its tree is head merged into base. */
export async function buildMergeCommit(
  { mirror, committer, at }: CommitContext,
  request: MergeRequest,
  baseTree: string,
): Promise<Built> {
  const { head, base, method } = request;
  const { tree, conflicts } = await landedTree(mirror, head, base);
  if (conflicts.length > 0) return { kind: "conflict", files: conflicts };
  if (tree === baseTree) return { kind: "empty" };

  // A fixed time zone, so that a retry builds the same commit whatever the machine's is.
  const date = `@${Math.floor(at / 1000)} +0000`;
  const env = { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  if (method === "rebase") {
    const copied = await copyCommits(mirror, {
      head,
      from: await mergeBase(mirror, head, base),
      onto: base,
      committer,
      env,
    });
    if (copied?.tree === tree) return { kind: "commit", commit: copied.commit, tree };
  }
  const message = `${request.title}\n\n${request.message}`;
  const parents = method === "merge" ? [base, head] : [base];
  return { kind: "commit", commit: await commitTree(mirror, { tree, parents, message, committer, env }), tree };
}
