import { UserError } from "../domain/errors.ts";
import type { DiffOptions } from "../ports/workspace.ts";
import { splitNul } from "../workspace/files.ts";
import { type Identity, identityEnvironment } from "./git.ts";
import type { Mirror } from "./mirror.ts";

/** `merge` labels each side with its commit's id, which tells its markers from those in a manual or a fixture. */
const MARKER = "^(<{7,}|>{7,}) [0-9a-f]{40}";

const treeQuestion = (commit: string): string[] => ["rev-parse", "--verify", "--quiet", `${commit}^{commit}^{tree}`];
const baseQuestion = (one: string, other: string): string[] => ["merge-base", ...[one, other].sort()];

export async function has(mirror: Mirror, commit: string): Promise<boolean> {
  return /^[0-9a-f]{40}$/.test(commit) && (await mirror.fact(treeQuestion(commit), { accept: [1] })) !== "";
}

export async function treeOf(mirror: Mirror, commit: string): Promise<string> {
  const tree = (await mirror.fact(treeQuestion(commit), { accept: [1] })).trim();
  if (!tree) throw new UserError(`Commit ${commit} is not in the mirror. Use \`/redo implement\` to build it again.`);
  return tree;
}

export async function sameTree(mirror: Mirror, one: string, other: string): Promise<boolean> {
  return one === other || (await treeOf(mirror, one)) === (await treeOf(mirror, other));
}

/** A commit that the mirror lacks is in no history that it has. */
export async function contains(mirror: Mirror, commit: string, ancestor: string): Promise<boolean> {
  if (commit === ancestor) return true;
  return (await mirror.fact(baseQuestion(commit, ancestor), { accept: [1, 128] })).trim() === ancestor;
}

export async function mergeBase(mirror: Mirror, one: string, other: string): Promise<string> {
  const base = one === other ? one : (await mirror.fact(baseQuestion(one, other), { accept: [1] })).trim();
  if (base) return base;
  throw new UserError(
    `Commits ${one} and ${other} share no history, so the base branch must have been replaced. Open a new issue for this change.`,
  );
}

async function changes(
  mirror: Mirror,
  base: string,
  head: string,
  format: readonly string[],
  paths: readonly string[] = [],
): Promise<string> {
  const fork = await mergeBase(mirror, base, head);
  return fork === head
    ? ""
    : mirror.fact(["diff-tree", "-r", ...format, fork, head, "--", ...paths.map((path) => `:(literal)${path}`)]);
}

export function diff(mirror: Mirror, base: string, head: string, { asText, paths }: DiffOptions = {}): Promise<string> {
  return changes(mirror, base, head, ["--patch", "--find-renames", ...(asText ? ["--text"] : [])], paths);
}

export async function changedFiles(mirror: Mirror, base: string, head: string): Promise<string[]> {
  return splitNul(await changes(mirror, base, head, ["--name-only", "-z"]));
}

export async function unresolved(mirror: Mirror, base: string, head: string): Promise<string[]> {
  const suspects = splitNul(await changes(mirror, base, head, ["--name-only", "-z", `-G${MARKER}`]));
  if (suspects.length === 0) return [];
  // The suspects include files from which the change removes a marker.
  const { stdout } = await mirror.git(["grep", "-l", "-z", "-E", MARKER, head, "--", ...suspects], {
    env: { GIT_LITERAL_PATHSPECS: "1" },
    accept: [1],
  });
  return splitNul(stdout).map((match) => match.slice(`${head}:`.length));
}

interface Draft {
  tree: string;
  parents: readonly string[];
  message: string;
  identity: Identity;
}

/** Makes a commit, on no ref. Where it would add nothing to one of its parents, that parent is returned. */
export async function commitTree(mirror: Mirror, draft: Draft): Promise<string> {
  const parents = await independent(mirror, draft.parents);
  const [only] = parents;
  if (only && parents.length === 1 && (await treeOf(mirror, only)) === draft.tree) return only;
  const commit = await mirror.id(["commit-tree", draft.tree, ...parents.flatMap((parent) => ["-p", parent])], {
    input: `${draft.message.replaceAll("\0", "").trimEnd()}\n`,
    env: identityEnvironment(draft.identity),
  });
  mirror.learn(treeQuestion(commit), draft.tree);
  for (const parent of parents) mirror.learn(baseQuestion(commit, parent), parent);
  return commit;
}

async function independent(mirror: Mirror, commits: readonly string[]): Promise<string[]> {
  let kept = [...new Set(commits)];
  for (const commit of new Set(commits)) {
    for (const other of kept) {
      if (other !== commit && (await contains(mirror, other, commit))) kept = kept.filter((id) => id !== commit);
    }
  }
  return kept;
}

/** Where one side already contains the other, that side is the merge. */
export async function merge(
  mirror: Mirror,
  ours: string,
  theirs: string,
  identity: () => Promise<Identity>,
): Promise<{ commit: string; conflicts: string[] }> {
  const fork = await mergeBase(mirror, ours, theirs);
  if (fork === theirs) return { commit: ours, conflicts: [] };
  if (fork === ours) return { commit: theirs, conflicts: [] };
  const merged = await mirror.git(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs], {
    accept: [1],
  });
  const [tree, ...conflicts] = splitNul(merged.stdout);
  // Some clashes of renamed folders name no file, and must not pass for a clean merge.
  if (!tree || (merged.exitCode !== 0 && conflicts.length === 0)) {
    throw new UserError(`git could not merge ${theirs} into ${ours}. Merge the base into the issue's branch by hand.`);
  }
  const message = `Merge ${theirs.slice(0, 12)} into ${ours.slice(0, 12)}`;
  const commit = await commitTree(mirror, { tree, parents: [ours, theirs], message, identity: await identity() });
  return { commit, conflicts };
}
