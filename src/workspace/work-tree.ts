import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { mkdir, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { LastingError, messageOf } from "../domain/errors.ts";
import { attributeFiles } from "../git/attributes.ts";
import { fromRaw, type GitOptions, type GitResult, joinNul, splitNul } from "../git/git.ts";
import { offlineLfs } from "../git/lfs.ts";
import type { Source } from "../git/source.ts";
import type { Submodule } from "../git/submodules.ts";
import { entryAt, erase, isDenied, onDisk, parentsOf, staysInside } from "./files.ts";

/**
 * A work tree that uses the mirror as its git directory and an index outside the folder, so that git reads no setting
 * that an agent could have written. Its paths are raw.
 */
export interface WorkTree {
  source: Source;
  directory: string;
  index: string;
  /** A file of ignore patterns. */
  excludes: string;
}

/** Whether an untracked path is kept on disk and left out of commits. */
export type Spared = (path: string) => boolean;

const EXECUTABLE = 0o100;

export function submoduleTree(parent: WorkTree, { source, path }: Submodule): WorkTree {
  const key = createHash("sha256").update(path).digest("hex").slice(0, 12);
  return { ...parent, source, directory: join(parent.directory, fromRaw(path)), index: `${parent.index}-${key}` };
}

export function optionsFor({ source, directory, index, excludes }: WorkTree): GitOptions {
  const config = { ...offlineLfs(source.mirror), "core.excludesFile": excludes };
  return { workTree: directory, env: { GIT_INDEX_FILE: index }, config, raw: true };
}

export async function gitIn(tree: WorkTree, args: readonly string[], options?: GitOptions): Promise<GitResult> {
  const result = await tree.source.mirror.git(args, { ...optionsFor(tree), ...options });
  // Git only warns of a folder that it cannot read or write, and goes on without it.
  if (isDenied(result.stderr)) {
    const step = "Make them this user's, or delete them.";
    throw new LastingError(
      `Git may not read or write some files in ${tree.directory}. ${step} ${result.stderr.trim()}`,
    );
  }
  return result;
}

/**
 * Runs `work` with a usable index, rebuilt from `treeish` if it is missing or corrupt. Only the worker uses the
 * index, so any lock on it is stale.
 */
export async function withIndex<T>(tree: WorkTree, treeish: string, work: () => Promise<T>): Promise<T> {
  rmSync(`${tree.index}.lock`, { force: true });
  try {
    if (existsSync(tree.index)) return await work();
  } catch (error) {
    if (!/index file|index uses/.test(messageOf(error))) throw error;
    await erase(tree.index);
  }
  await gitIn(tree, ["read-tree", treeish]);
  return work();
}

/** Makes the files those of `treeish`, writing only the ones that differ. */
export async function reset(tree: WorkTree, treeish: string, spared: Spared, signal?: AbortSignal): Promise<void> {
  const write = (): Promise<GitResult> => gitIn(tree, ["read-tree", "--reset", "-u", treeish], { signal });
  if (isEmpty(tree.directory)) {
    await Promise.all([tree.index, `${tree.index}.lock`].map(erase));
    await write();
    return;
  }
  let strays: string[];
  // Repeat, since an untracked .gitignore may hide more files, and an untracked link may replace a tracked folder.
  do {
    await withIndex(tree, treeish, write);
    strays = (await untracked(tree)).filter((path) => !spared(path));
    for (const path of strays) await eraseWithEmptyParents(tree.directory, path);
  } while (strays.length > 0);
}

export function isEmpty(directory: string | Buffer): boolean {
  return readdirSync(directory).length === 0;
}

/** Files that are neither tracked nor ignored. A nested repository is one entry, ending in a slash. */
export async function untracked(tree: WorkTree): Promise<string[]> {
  return splitNul((await gitIn(tree, ["ls-files", "-z", "--others", "--exclude-standard"])).stdout);
}

/** Untracked files that git ignores. A folder that cannot be read is passed over. */
export async function ignored(tree: WorkTree): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
  return splitNul((await tree.source.mirror.git(args, optionsFor(tree))).stdout);
}

/** How the files differ from the index. Those that were deleted count as modified. */
export async function differences(tree: WorkTree): Promise<{ added: string[]; modified: string[] }> {
  const { stdout } = await gitIn(tree, ["ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard"]);
  const lines = splitNul(stdout);
  const tagged = (tag: string): string[] => lines.filter((line) => line[0] === tag).map((line) => line.slice(2));
  return { added: tagged("?"), modified: tagged("C") };
}

/**
 * Git calls a file modified if it was committed against its attributes, such as with CRLF before `eol=lf` was set.
 * This leaves out those that are still exactly as a checkout writes them.
 */
export async function reallyEdited(tree: WorkTree, commit: string, modified: readonly string[]): Promise<string[]> {
  const files = modified.filter((path) => staysInside(tree.directory, path) && entryAt(tree.directory, path)?.isFile());
  if (files.length === 0 || (await attributeFiles(tree.source.mirror, commit)).length === 0) return [...modified];
  const scratch = `${tree.index}-originals`;
  const isUntouched = (path: string): boolean => {
    const [now, before] = [entryAt(tree.directory, path), entryAt(scratch, path)];
    if (!now || !before?.isFile() || now.size !== before.size || (now.mode ^ before.mode) & EXECUTABLE) return false;
    return readFileSync(onDisk(tree.directory, path)).equals(readFileSync(onDisk(scratch, path)));
  };
  try {
    // In an empty folder git uses the attributes in the index, not any that the agent has written since.
    await erase(scratch);
    await mkdir(scratch);
    await gitIn(tree, ["checkout-index", "-z", "--stdin"], {
      workTree: scratch,
      input: joinNul(files),
      accept: [1, 128],
    });
    const untouched = new Set(files.filter(isUntouched));
    return modified.filter((path) => !untouched.has(path));
  } finally {
    await erase(scratch);
  }
}

async function eraseWithEmptyParents(directory: string, path: string): Promise<void> {
  await erase(onDisk(directory, path));
  try {
    for (const parent of parentsOf(path)) await rmdir(onDisk(directory, parent));
  } catch {
    // Stop at the first folder that isn't empty.
  }
}
