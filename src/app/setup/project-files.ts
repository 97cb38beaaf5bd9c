import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { FileTree } from "../../domain/commands/file-tree.ts";
import { git } from "../../git/git.ts";
import { statOf } from "../../process/paths.ts";

/** The checkout's files, without those that git ignores, since a fresh clone lacks them. */
export interface ProjectFiles extends FileTree {
  has(path: string): boolean;
  isTracked(path: string): boolean;
  isExecutable(path: string): boolean;
}

export async function readProjectFiles(root: string): Promise<ProjectFiles> {
  const list = async (...options: string[]): Promise<string[]> =>
    (await git(["ls-files", "-z", ...options], { cwd: root })).stdout.split("\0").slice(0, -1);
  const [tracked, untracked] = await Promise.all([list("--cached"), list("--others", "--exclude-standard")]);
  const inIndex = new Set(tracked);
  const known = new Set([...tracked, ...untracked.filter((path) => !/(^|\/)(node_modules|\.venv)\//.test(path))]);
  const has = (path: string): boolean => known.has(posix.normalize(path)) && !!statOf(join(root, path))?.isFile();
  return {
    paths: [...known].sort(),
    has,
    isTracked: (path) => inIndex.has(posix.normalize(path)),
    isExecutable: (path) => ((statOf(join(root, path))?.mode ?? 0) & 0o100) !== 0,
    read: (path) => (has(path) ? readFileSync(join(root, path), "utf8") : ""),
  };
}

/** The same files, as seen from one of their folders. */
export function filesIn(files: ProjectFiles, folder: string): ProjectFiles {
  if (folder === ".") return files;
  const full = (path: string): string => posix.join(folder, path);
  return {
    paths: files.paths.flatMap((path) => (path.startsWith(`${folder}/`) ? [path.slice(folder.length + 1)] : [])),
    has: (path) => files.has(full(path)),
    isTracked: (path) => files.isTracked(full(path)),
    isExecutable: (path) => files.isExecutable(full(path)),
    read: (path) => files.read(full(path)),
  };
}

/** A lock file that was never committed beside its manifest is not in a fresh clone. */
export function hasLock(files: ProjectFiles, lock: string, manifest: string): boolean {
  return files.has(lock) && (files.isTracked(lock) || !files.isTracked(manifest));
}

export const NO_FILES: ProjectFiles = {
  paths: [],
  has: () => false,
  isTracked: () => false,
  isExecutable: () => false,
  read: () => "",
};
