import { LastingError } from "../domain/errors.ts";
import type { FileChange } from "../domain/journal/values.ts";
import type { DiffOptions } from "../ports/workspace.ts";
import { fromRaw, joinNul, splitNul } from "./git.ts";
import type { Mirror } from "./mirror.ts";

/** An entry of a tree. Its path is raw. */
export interface TreeEntry {
  mode: string;
  id: string;
  path: string;
}

/** The mode of a link to a submodule's commit. */
export const GITLINK = "160000";

async function findTree(mirror: Mirror, commit: string): Promise<string> {
  return (
    await mirror.query(["rev-parse", "--verify", "--quiet", `${commit}^{commit}^{tree}`], { accept: [1] })
  ).trim();
}

export function isId(text: string): boolean {
  return /^[0-9a-f]{40,64}$/.test(text);
}

export async function has(mirror: Mirror, commit: string): Promise<boolean> {
  return isId(commit) && mirror.exists && (await findTree(mirror, commit)) !== "";
}

export async function readFile(mirror: Mirror, commit: string, path: string): Promise<string | undefined> {
  const { stdout, exitCode } = await mirror.git(["cat-file", "blob", `${commit}:${path}`], { accept: [128] });
  return exitCode === 0 ? stdout : undefined;
}

export async function treeOf(mirror: Mirror, commit: string): Promise<string> {
  const tree = await findTree(mirror, commit);
  if (!tree)
    throw new LastingError(`Commit ${commit} is not in the mirror. Use \`/redo implement\` to build it again.`);
  return tree;
}

export async function sameTree(mirror: Mirror, one: string, other: string): Promise<boolean> {
  return one === other || (await treeOf(mirror, one)) === (await treeOf(mirror, other));
}

/** The latest commit in both histories. There is none if the mirror lacks either commit. */
export async function commonAncestor(mirror: Mirror, one: string, other: string): Promise<string | undefined> {
  if (one === other) return one;
  return (await mirror.query(["merge-base", ...[one, other].sort()], { accept: [1, 128] })).trim() || undefined;
}

export async function contains(mirror: Mirror, commit: string, ancestor: string): Promise<boolean> {
  return (await commonAncestor(mirror, commit, ancestor)) === ancestor;
}

export async function mergeBase(mirror: Mirror, one: string, other: string): Promise<string> {
  const found = await commonAncestor(mirror, one, other);
  if (found) return found;
  throw new LastingError(
    `Commits ${one} and ${other} share no history. Rebase the issue's branch onto the base, or in a shallow clone run \`git fetch --unshallow\`.`,
  );
}

export async function firstParents(mirror: Mirror, commit: string, count: number): Promise<string[]> {
  const { stdout } = await mirror.git(["rev-list", "--first-parent", `--max-count=${count}`, commit, "--"]);
  return stdout.split("\n").filter(Boolean);
}

export async function countCommits(mirror: Mirror, base: string, head: string): Promise<number> {
  return Number(await mirror.query(["rev-list", "--count", `${base}..${head}`, "--"]));
}

/** The output of `git diff-tree` with these flags, from the merge base of `base` and `head` to `head`. */
export async function changes(
  mirror: Mirror,
  { base, head }: { base: string; head: string },
  flags: readonly string[],
  { paths = [], raw }: { paths?: readonly string[]; raw?: boolean } = {},
): Promise<string> {
  const fork = await mergeBase(mirror, base, head);
  if (fork === head) return "";
  const pathspecs = paths.map((path) => `:(literal)${path}`);
  return mirror.query(["diff-tree", "-r", ...flags, fork, head, "--", ...pathspecs], { raw });
}

export function diff(mirror: Mirror, base: string, head: string, { asText, paths }: DiffOptions = {}): Promise<string> {
  return changes(mirror, { base, head }, ["--patch", "--find-renames", ...(asText ? ["--text"] : [])], { paths });
}

export async function changedFiles(mirror: Mirror, base: string, head: string): Promise<string[]> {
  return splitNul(await changes(mirror, { base, head }, ["--name-only", "-z"]));
}

/** A line of `--numstat -z`. A rename has an empty path, followed by its two. */
const NUMSTAT = /(\d+|-)\t(\d+|-)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g;

export async function diffStat(mirror: Mirror, base: string, head: string): Promise<FileChange[]> {
  const listing = await changes(mirror, { base, head }, ["--numstat", "--find-renames", "-z"]);
  return [...listing.matchAll(NUMSTAT)].map(([, added, removed, from, to = ""]) => ({
    path: from === undefined ? to : `${from} → ${to}`,
    added: Number(added) || 0,
    removed: Number(removed) || 0,
    binary: added === "-",
  }));
}

/** The values of that trailer in the commits of `tip` that are no older than `since`. */
export async function trailers(mirror: Mirror, tip: string, key: string, since: number): Promise<string[]> {
  const format = `--format=%(trailers:key=${key},valueonly)`;
  const log = await mirror.query(["log", format, `--since=${new Date(since).toISOString()}`, tip, "--"]);
  return log.split("\n").filter(Boolean);
}

const SPECIAL = /^160000 |[\t/]\.gitattributes$|^[^\t]*\t\.(gitmodules|lfsconfig)$/;

/** The entries that decide how a commit is checked out: its submodules, its attributes and git's two settings files. */
export async function specialEntries(mirror: Mirror, commit: string): Promise<TreeEntry[]> {
  const keep = (listing: string): string => joinNul(splitNul(listing).filter((line) => SPECIAL.test(line)));
  return parseTree(await mirror.query(["ls-tree", "-r", "-z", commit], { raw: true }, keep));
}

/** The commit's links to submodules. */
export async function gitlinks(mirror: Mirror, commit: string): Promise<TreeEntry[]> {
  return (await specialEntries(mirror, commit)).filter(({ mode }) => mode === GITLINK);
}

/** All of the commit's files, by their path as text. */
export async function entriesOf(mirror: Mirror, commit: string): Promise<Map<string, TreeEntry>> {
  const listing = await mirror.query(["ls-tree", "-r", "-z", "--full-tree", commit], { raw: true });
  return new Map(parseTree(listing).map((entry) => [fromRaw(entry.path), entry]));
}

/** Reads the output of `ls-tree -z`. */
export function parseTree(listing: string): TreeEntry[] {
  return [...listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)].map(([, mode = "", id = "", path = ""]) => ({
    mode,
    id,
    path,
  }));
}
