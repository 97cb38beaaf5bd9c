import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf } from "../domain/errors.ts";
import type { Mirror } from "../git/mirror.ts";
import { erase, joinNul, splitNul } from "./files.ts";

const CHECKSUM_BYTES = 20;

/** A folder of files, seen through the mirror and through an index that lies outside it. */
export interface WorkTree {
  mirror: Mirror;
  directory: string;
  index: string;
  excludes: string;
}

/** Says of an untracked path that it stays where it is, and out of commits. */
export type Spared = (path: string) => boolean;

async function run(tree: WorkTree, args: readonly string[], input?: string): Promise<string> {
  const { stdout } = await tree.mirror.git(args, {
    workTree: tree.directory,
    env: { GIT_INDEX_FILE: tree.index },
    config: { "core.excludesFile": tree.excludes, "index.skipHash": "false" },
    input,
  });
  return stdout;
}

/** Only the worker that holds the issue uses its index, so a lock is stale, and a lost index is read from `source`. */
async function withIndex<T>(tree: WorkTree, source: string, work: () => Promise<T>): Promise<T> {
  rmSync(`${tree.index}.lock`, { force: true });
  try {
    if (existsSync(tree.index)) return await work();
  } catch (error) {
    if (!/index file|index uses/.test(messageOf(error))) throw error;
    await erase(tree.index);
  }
  await run(tree, ["read-tree", source]);
  return work();
}

/** An index ends with a checksum of all that it holds, so its tree is a fact that the mirror can remember. */
function treeQuestion({ index }: WorkTree): string[] {
  return ["write-tree", readFileSync(index).subarray(-CHECKSUM_BYTES).toString("hex")];
}

async function writeFiles(tree: WorkTree, source: string): Promise<void> {
  await run(tree, ["read-tree", "--reset", "-u", source]);
  tree.mirror.learn(treeQuestion(tree), source);
}

/** Whether the files are known to be those of `source`. It takes one look at them, where to write them takes two. */
async function matches(tree: WorkTree, source: string, spared: Spared): Promise<boolean> {
  if (tree.mirror.recall(treeQuestion(tree)) !== source) return false;
  const { added, modified } = await differences(tree, spared);
  return added.length + modified.length === 0;
}

/** Fills an empty folder. */
export async function populate(tree: WorkTree, source: string): Promise<void> {
  await Promise.all([tree.index, `${tree.index}.lock`].map(erase));
  await writeFiles(tree, source);
}

/** Makes the files those of `source`, writing only the ones that differ. */
export async function reset(tree: WorkTree, source: string, spared: Spared): Promise<void> {
  const untouched = await withIndex(tree, source, async () => {
    if (await matches(tree, source, spared)) return true;
    await writeFiles(tree, source);
    return false;
  });
  if (untouched) return;
  let strays: string[];
  do {
    strays = (await untracked(tree)).filter((path) => !spared(path));
    for (const path of strays) await eraseWithEmptyParents(tree.directory, path);
    // A stray .gitignore may have been hiding more.
  } while (strays.some((path) => basename(path) === ".gitignore"));
}

/** Files that are neither tracked nor ignored. A nested repository is one entry, ending in a slash. */
export async function untracked(tree: WorkTree): Promise<string[]> {
  return splitNul(await run(tree, ["ls-files", "-z", "--others", "--exclude-standard"]));
}

/**
 * Stores the files in the mirror and gives their tree. `git add` would not do: it records a nested repository
 * as a link to a commit that nobody has, and runs git inside one under that repository's own configuration.
 */
export function snapshot(tree: WorkTree, source: string, spared: Spared): Promise<string> {
  return withIndex(tree, source, async () => {
    const paths = await changedPaths(tree, spared);
    if (paths.length > 0) {
      await run(tree, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], joinNul(paths));
    }
    const written = tree.mirror.recall(treeQuestion(tree)) ?? (await run(tree, ["write-tree"])).trim();
    tree.mirror.learn(treeQuestion(tree), written);
    return written;
  });
}

async function differences(tree: WorkTree, spared: Spared): Promise<{ added: string[]; modified: string[] }> {
  const listed = splitNul(await run(tree, ["ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard"]));
  const tagged = (tag: string): string[] => listed.filter((line) => line[0] === tag).map((line) => line.slice(2));
  return { added: tagged("?").filter((path) => !spared(path)), modified: tagged("C") };
}

async function changedPaths(tree: WorkTree, spared: Spared): Promise<string[]> {
  const { added, modified } = await differences(tree, spared);
  // Without its `.git`, a nested repository is committed as the plain files that it holds.
  const nested = [...added, ...modified].filter((path) => isNestedRepository(tree.directory, path));
  if (nested.length > 0) {
    await Promise.all(nested.map((path) => erase(join(tree.directory, path, ".git"))));
    return changedPaths(tree, spared);
  }
  // git refuses to update a path that now lies behind a symbolic link, but will drop it.
  const displaced = new Set(added);
  const gone = modified.filter((path) => parentsOf(path).some((parent) => displaced.has(parent)));
  if (gone.length > 0) await run(tree, ["update-index", "--force-remove", "-z", "--stdin"], joinNul(gone));
  const dropped = new Set(gone);
  return [...modified.filter((path) => !dropped.has(path)), ...added];
}

/** Whether the path is a folder with a `.git`, and is reached through no link that could lead out of the workspace. */
function isNestedRepository(directory: string, path: string): boolean {
  const folder = resolve(directory, path);
  return existsSync(join(folder, ".git")) && realpathSync(folder) === resolve(realpathSync(directory), path);
}

function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "." ? [] : [parent, ...parentsOf(parent)];
}

async function eraseWithEmptyParents(directory: string, path: string): Promise<void> {
  await erase(join(directory, path));
  try {
    for (const parent of parentsOf(path)) await rmdir(join(directory, parent));
  } catch {
    // The first folder that holds something else ends the climb.
  }
}
