import { UserError } from "../domain/errors.ts";
import type { Merge } from "../ports/workspace.ts";
import { attributeFiles, withAttributesOf } from "./attributes.ts";
import { ANONYMOUS, type Committer, commitIfChanged, commitTree } from "./commit.ts";
import { type GitOptions, splitNul } from "./git.ts";
import { contains, mergeBase, treeOf } from "./history.ts";
import type { Mirror } from "./mirror.ts";

interface MergedTree {
  tree: string;
  /** The conflicting paths. Binary and deleted files among them have no conflict markers. */
  conflicts: readonly string[];
}

/** Copy the commits in `from..head` on top of `onto`. */
interface Replay {
  head: string;
  from: string;
  onto: string;
  committer: Committer;
  /** Git's own variables for the dates. */
  env?: Readonly<Record<string, string>>;
}

/** A failing merge driver keeps our side intact. Without one, git would write conflict markers into the LFS pointer. */
const LFS_IS_BINARY = { "merge.lfs.driver": "false" };

async function mergeTrees(mirror: Mirror, ours: string, theirs: string, options: GitOptions): Promise<MergedTree> {
  const args = ["merge-tree", "--write-tree", "--name-only", "-z", ours, theirs];
  const { stdout, stderr, exitCode } = await mirror.git(args, { ...options, config: LFS_IS_BINARY, accept: [1] });
  const [tree, ...rest] = splitNul(stdout);
  if (!tree) throw new UserError(`git could not merge ${theirs} into ${ours}: ${stderr.trim()}`);
  if (exitCode === 0) return { tree, conflicts: [] };
  const files = rest.slice(0, rest.indexOf(""));
  // A directory rename conflict may list no file. Then use the first path of each conflict message.
  const folders = [...stdout.matchAll(/\0\d+\0([^\0]+)\0(?:(?!\d+\0)[^\0]+\0)*?CONFLICT/g)].flatMap(
    ([, path]) => path ?? [],
  );
  return { tree, conflicts: files.length > 0 ? files : folders.length > 0 ? folders : ["."] };
}

/** What `git merge HEAD` gives with `base` checked out. The order of the two, and whose attributes count, can matter. */
export async function landedTree(mirror: Mirror, head: string, base: string): Promise<MergedTree> {
  if (await contains(mirror, head, base)) return { tree: await treeOf(mirror, head), conflicts: [] };
  return withAttributesOf(mirror, base, (options) => mergeTrees(mirror, base, head, options));
}

/** A commit with the tree that would land. Where one side already contains the other, that side is the merge. */
export async function merge(mirror: Mirror, head: string, base: string, committer: Committer): Promise<Merge> {
  const fork = await mergeBase(mirror, head, base);
  if (fork === base || fork === head) return { commit: fork === base ? head : base, conflicts: [] };
  const landed = await landedTree(mirror, head, base);
  // Conflicts are resolved on the head, so merge again with the head as "ours": first in markers, and kept in binary
  // files.
  const forHead =
    landed.conflicts.length > 0
      ? await withAttributesOf(mirror, base, (options) => mergeTrees(mirror, head, base, options))
      : landed;
  const { tree, conflicts } = forHead.conflicts.length > 0 ? forHead : landed;
  const message = `Merge ${base.slice(0, 12)} into ${head.slice(0, 12)}`;
  return { commit: await commitTree(mirror, { tree, parents: [head, base], message, committer }), conflicts };
}

/** Whether a forge that ignores the base's attributes, as GitHub does, would merge the two into another tree. */
export async function dependsOnAttributes(mirror: Mirror, head: string, base: string): Promise<boolean> {
  if ((await attributeFiles(mirror, base)).length === 0) return false;
  return (await mergeTrees(mirror, base, head, {})).tree !== (await landedTree(mirror, head, base)).tree;
}

/** Applies what `head` changed since `from` to a tree. */
async function pick(
  mirror: Mirror,
  tree: string,
  head: string,
  from: string,
  options: GitOptions,
): Promise<MergedTree> {
  // Before git 2.40 `merge-tree` has no `--merge-base`, so commit the tree on top of the wanted base.
  const graft = await commitTree(mirror, { tree, parents: [from], message: "Graft", committer: ANONYMOUS });
  return mergeTrees(mirror, graft, head, options);
}

/** Copies the commits one by one, keeping their authors. Undefined if one is a merge or does not apply. */
export function copyCommits(mirror: Mirror, replay: Replay): Promise<{ commit: string; tree: string } | undefined> {
  const { head, from, onto, committer } = replay;
  return withAttributesOf(mirror, onto, async (options) => {
    const format = "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B";
    const log = await mirror.git(["log", "-z", "--reverse", format, `${from}..${head}`, "--"]);
    let tip = { commit: onto, tree: await treeOf(mirror, onto) };
    for (const record of splitNul(log.stdout)) {
      const [commit = "", ownTree = "", parent = "", name = "", email = "", date = "", ...lines] = record.split("\n");
      if (parent === "" || parent.includes(" ")) return undefined;
      if (parent === tip.commit) {
        tip = { commit, tree: ownTree };
        continue;
      }
      const { tree, conflicts } = await pick(mirror, tip.tree, commit, parent, options);
      if (conflicts.length > 0) return undefined;
      const env = { ...replay.env, GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
      const message = lines.join("\n");
      tip = { commit: await commitTree(mirror, { tree, parents: [tip.commit], message, committer, env }), tree };
    }
    return tip;
  });
}

/** As `git rebase --onto`. Where the commits cannot be copied one by one, they become one with this message. */
export async function replay(mirror: Mirror, request: Replay, message: string): Promise<Merge> {
  const { head, from, onto, committer } = request;
  const start = await treeOf(mirror, onto);
  const { tree, conflicts } = await withAttributesOf(mirror, onto, (options) =>
    pick(mirror, start, head, from, options),
  );
  if (tree === start && conflicts.length === 0) return { commit: onto, conflicts };
  const copied = conflicts.length === 0 ? await copyCommits(mirror, request) : undefined;
  if (copied?.tree === tree) return { commit: copied.commit, conflicts };
  return { commit: await commitIfChanged(mirror, { tree, parents: [onto], message, committer }), conflicts };
}

export async function squash(
  mirror: Mirror,
  { head, base, message, committer }: { head: string; base: string; message: string; committer: Committer },
): Promise<Merge> {
  const { tree, conflicts } = await landedTree(mirror, head, base);
  const commit = conflicts.length > 0 ? base : await commitTree(mirror, { tree, parents: [base], message, committer });
  return { commit, conflicts };
}

/** As `git revert`, for all that lies between `before` and `after`. */
export async function revert(
  mirror: Mirror,
  { before, after, onto, committer }: { before: string; after: string; onto: string; committer: Committer },
  message: string,
): Promise<Merge> {
  const undone = await commitTree(mirror, { tree: await treeOf(mirror, before), parents: [after], message, committer });
  const start = await treeOf(mirror, onto);
  const byAttributes = await withAttributesOf(mirror, onto, (options) => pick(mirror, start, undone, after, options));
  // `merge=union` settles a conflict by keeping the very lines that are to go.
  const plain = byAttributes.conflicts.length === 0 ? await pick(mirror, start, undone, after, {}) : byAttributes;
  const { tree, conflicts } = plain.conflicts.length > 0 ? plain : byAttributes;
  if (tree === start && conflicts.length === 0) return { commit: onto, conflicts };
  return { commit: await commitTree(mirror, { tree, parents: [onto], message, committer }), conflicts };
}

export function resolutions(mirror: Mirror, base: string, head: string): Promise<string> {
  const args = [
    "log",
    "--merges",
    "--remerge-diff",
    "--format=",
    "--no-ext-diff",
    "--no-textconv",
    `${base}..${head}`,
    "--",
  ];
  return withAttributesOf(
    mirror,
    base,
    async (options) => (await mirror.git(args, { ...options, config: LFS_IS_BINARY })).stdout,
  );
}
