import { git, gitLine, type Identity, identityEnvironment } from "../../git/git.ts";
import type { MergeRequest } from "../../ports/forge.ts";
import type { ShellPool } from "../../process/shell.ts";

/** Where and as whom commits are made. The same workshop and request always give the same commit. */
export interface Workshop {
  mirror: string;
  shells: ShellPool;
  identity: Identity;
  at: number;
}

type Built = { kind: "commit"; commit: string } | { kind: "conflict"; files: readonly string[] } | { kind: "empty" };

interface MergedTree {
  tree: string;
  clean: boolean;
  conflicts: readonly string[];
}

/** Builds the commit that the base is to be fast-forwarded to. By any method, its tree is head merged with base. */
export async function buildMergeCommit(workshop: Workshop, request: MergeRequest, baseTree: string): Promise<Built> {
  const { head, base, method } = request;
  const { tree, clean, conflicts } = await mergeTrees(workshop, base, head);
  if (!clean) return { kind: "conflict", files: conflicts };
  if (tree === baseTree) return { kind: "empty" };

  const replayed = method === "rebase" ? await replay(workshop, request, baseTree) : undefined;
  if (replayed?.tree === tree) return { kind: "commit", commit: replayed.commit };
  const message = `${request.title}\n\n${request.message}`;
  const parents = method === "merge" ? [base, head] : [base];
  return { kind: "commit", commit: await commitTree(workshop, tree, parents, message) };
}

/** Copies the branch's commits onto the base, or gives nothing where one is a merge or does not apply. */
async function replay(
  workshop: Workshop,
  { head, base }: MergeRequest,
  baseTree: string,
): Promise<{ commit: string; tree: string } | undefined> {
  const format = "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B";
  const log = await git(["log", "-z", "--reverse", format, `${base}..${head}`], { gitDir: workshop.mirror });
  let tip = { commit: base, tree: baseTree };
  for (const record of log.stdout.split("\0").filter(Boolean)) {
    const [commit = "", ownTree = "", parent = "", name = "", email = "", date = "", ...message] = record.split("\n");
    if (parent === "" || parent.includes(" ")) return undefined;
    if (parent === tip.commit) {
      tip = { commit, tree: ownTree };
      continue;
    }
    // Before git 2.40 `merge-tree` cannot be told the merge base, so the tip's tree is grafted onto it.
    const graft = await commitTree(workshop, tip.tree, [parent], "Graft");
    const { tree, clean } = await mergeTrees(workshop, graft, commit);
    if (!clean) return undefined;
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
    tip = { commit: await commitTree(workshop, tree, [tip.commit], message.join("\n"), author), tree };
  }
  return tip;
}

async function mergeTrees({ mirror, shells }: Workshop, ours: string, theirs: string): Promise<MergedTree> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const { stdout, stderr, exitCode } = await git(args, { gitDir: mirror, shells, accept: [1] });
  const [tree, ...conflicts] = stdout.split("\0").filter(Boolean);
  if (tree === undefined) throw new Error(`The mirror cannot merge ${theirs} into ${ours}: ${stderr.trim()}`);
  return { tree, clean: exitCode === 0, conflicts };
}

function commitTree(
  { mirror, shells, identity, at }: Workshop,
  tree: string,
  parents: readonly string[],
  message: string,
  author: Readonly<Record<string, string>> = {},
): Promise<string> {
  // With no zone of its own the date would depend on the machine's, and a retry could build another commit.
  const date = `@${Math.floor(at / 1000)} +0000`;
  return gitLine(["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])], {
    gitDir: mirror,
    shells,
    input: `${message.replaceAll("\0", "").trim()}\n`,
    env: { ...identityEnvironment(identity), GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date, ...author },
  });
}
