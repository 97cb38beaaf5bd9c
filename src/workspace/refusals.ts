import { readFileSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { once } from "../domain/async.ts";
import type { Settings } from "../domain/settings.ts";
import { bullets, paragraphs } from "../domain/text/format.ts";
import { summarizePaths } from "../domain/text/path-list.ts";
import { filtersNamedIn, filtersOf, foreignFilters } from "../git/attributes.ts";
import { fromRaw } from "../git/git.ts";
import { entryAt, erase, onDisk, parentsOf, recoveryFolder, staysInside } from "./files.ts";
import { optionsFor, type WorkTree } from "./work-tree.ts";

/** A changed path that cannot be committed. `why` says what to do about it. */
export interface Refusal {
  path: string;
  why: string;
}

export type Limits = Pick<Settings, "max_new_files" | "max_file_mb">;

const MEGABYTE = 2 ** 20;
const MAX_POINTER_BYTES = 1024;

/** The new and edited files that cannot be committed. Call it before git reads them, so that none enters the mirror. */
export async function refusalsAmong(
  tree: WorkTree,
  base: string,
  { added, edited }: { added: readonly string[]; edited: readonly string[] },
  { max_new_files: maxFiles, max_file_mb: maxMb }: Limits,
): Promise<Refusal[]> {
  const { directory, source } = tree;
  const reasons = new Map<string, string>();
  const refuse = (paths: readonly string[], why: string): void => {
    for (const path of paths) if (!reasons.has(path)) reasons.set(path, why);
  };
  const paths = [...added, ...edited];

  // The change may also put more paths under a filter that the base uses.
  const inUse = (await filtersNamedIn(source.mirror, base)).filter((name) => name !== "lfs");
  const own = inUse.length > 0 ? await filtersOf(source.mirror, paths, optionsFor(tree)) : [];
  const filtered = [
    ...(await foreignFilters(source.mirror, base, paths)),
    ...[...own].filter(([, name]) => inUse.includes(name)),
  ];
  for (const [path, filter] of filtered) {
    const problem = `The repository's attributes put these through the filter "${fromRaw(filter)}", which HydraFlow does not run`;
    refuse([path], `${problem}, so they would be stored unfiltered. Undo this, and leave it to a person.`);
  }
  if (added.length > maxFiles) {
    const problem = `There are ${added.length} new files, and max_new_files allows ${maxFiles}.`;
    refuse(added, `${problem} Delete or ignore those that do not belong in the change, or have the setting raised.`);
  }

  const large = paths.filter((path) => (entryAt(directory, path)?.size ?? 0) > maxMb * MEGABYTE);
  const pointers = paths.filter((path) => isLfsPointer(directory, path));
  const filters = await filtersOf(source.mirror, [...large, ...pointers], optionsFor(tree));
  refuse(
    large.filter((path) => filters.get(path) !== "lfs"),
    `These are over ${maxMb} MB (max_file_mb). Delete or ignore them, track them with Git LFS, or have the setting raised.`,
  );
  refuse(
    pointers.filter((path) => filters.get(path) === "lfs"),
    "These hold an LFS pointer in place of their content. Write the content itself.",
  );

  const folders = new Set(paths.flatMap(parentsOf));
  refuse(
    [...folders].map((folder) => `${folder}/.git`).filter((path) => entryAt(directory, path)),
    "Git stores nothing named .git. Give it another name, or have the tests make it.",
  );
  return [...reasons].map(([path, why]) => ({ path, why }));
}

function isLfsPointer(directory: string, path: string): boolean {
  const entry = entryAt(directory, path);
  if (!entry?.isFile() || entry.size > MAX_POINTER_BYTES) return false;
  return readFileSync(onDisk(directory, path), "latin1").startsWith("version https://git-lfs");
}

export function describeRefusals(refusals: readonly Refusal[]): string | undefined {
  if (refusals.length === 0) return undefined;
  const sections = [...new Set(refusals.map(({ why }) => why))].map((reason) => {
    const paths = refusals.filter(({ why }) => why === reason).map(({ path }) => fromRaw(path));
    return `${reason}\n${bullets(summarizePaths(paths))}`;
  });
  return paragraphs("Some files cannot be committed.", ...sections);
}

/** Changes whenever the file does. */
export function stampOf(directory: string, path: string): string {
  const entry = entryAt(directory, path);
  return entry ? `${entry.size} ${entry.mtimeMs}` : "deleted";
}

/** Refused files are in no commit, so move them to `shelf` during a checkout. They survive a crash there. */
export async function shelve(directory: string, shelf: string, paths: readonly string[]): Promise<void> {
  for (const [index, path] of paths.entries()) {
    if (!staysInside(directory, path) || !entryAt(directory, path) || entryAt(shelf, String(index))) continue;
    await mkdir(shelf, { recursive: true });
    await rename(onDisk(directory, path), onDisk(shelf, String(index)));
  }
}

/**
 * Restores shelved files. One whose path the checkout changed goes to a recovery folder instead, since restoring it
 * would undo someone else's change.
 */
export async function unshelve(
  directory: string,
  shelf: string,
  paths: readonly string[],
  changed: ReadonlySet<string>,
): Promise<void> {
  const recovered = once(() => recoveryFolder(directory));
  for (const [index, path] of paths.entries()) {
    if (!entryAt(shelf, String(index))) continue;
    const fits = !changed.has(path) && staysInside(directory, path);
    const home = fits ? directory : await recovered();
    await mkdir(onDisk(home, dirname(path)), { recursive: true });
    await erase(onDisk(home, path));
    await rename(onDisk(shelf, String(index)), onDisk(home, path));
  }
  await erase(shelf);
}
