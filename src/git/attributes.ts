import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { type GitOptions, joinNul } from "./git.ts";
import { specialEntries, type TreeEntry } from "./history.ts";
import type { Mirror } from "./mirror.ts";

export async function attributeFiles(mirror: Mirror, commit: string): Promise<TreeEntry[]> {
  const entries = await specialEntries(mirror, commit);
  return entries.filter(({ mode, path }) => mode.startsWith("100") && basename(path) === ".gitattributes");
}

/**
 * Calls `use` with options under which git applies that commit's attributes. A bare repository reads none, and
 * `--attr-source` needs git 2.41, so they are checked out into a scratch folder.
 */
export async function withAttributesOf<T>(
  mirror: Mirror,
  commit: string,
  use: (options: GitOptions) => Promise<T>,
): Promise<T> {
  const files = await attributeFiles(mirror, commit);
  if (files.length === 0) return use({});
  const scratch = await mkdtemp(join(tmpdir(), "hydraflow-attributes-"));
  try {
    const options = { workTree: join(scratch, "files"), env: { GIT_INDEX_FILE: join(scratch, "index") } };
    await mkdir(options.workTree);
    const input = joinNul(files.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
    await mirror.git(["update-index", "-z", "--index-info"], { ...options, input, raw: true });
    await mirror.git(["checkout-index", "--all"], options);
    return await use(options);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** The filter of each raw path that has one, by the attributes of the work tree that `options` name. */
export async function filtersOf(
  mirror: Mirror,
  paths: readonly string[],
  options: GitOptions,
): Promise<Map<string, string>> {
  if (paths.length === 0 || options.workTree === undefined) return new Map();
  const input = joinNul(paths);
  const { stdout } = await mirror.git(["check-attr", "-z", "--stdin", "filter"], { ...options, input, raw: true });
  const found = [...stdout.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)].map(([, path = "", name = ""]) => ({
    path,
    name,
  }));
  const named = found.filter(({ name }) => !["unspecified", "unset", "set", ""].includes(name));
  return new Map(named.map(({ path, name }) => [path, name]));
}

/** The raw paths to which the commit assigns a filter other than LFS, the only one that we run. */
export async function foreignFilters(
  mirror: Mirror,
  commit: string,
  paths: readonly string[],
): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const filters = await withAttributesOf(mirror, commit, (options) => filtersOf(mirror, paths, options));
  return new Map([...filters].filter(([, name]) => name !== "lfs"));
}

/** The filters that the commit's attributes mention, whether or not a file matches. */
export async function filtersNamedIn(mirror: Mirror, commit: string): Promise<string[]> {
  const files = await attributeFiles(mirror, commit);
  if (files.length === 0) return [];
  const texts = await mirror.query(["cat-file", "--batch"], { input: files.map(({ id }) => `${id}\n`).join("") });
  return [...new Set([...texts.matchAll(/^(?![ \t]*#).*[ \t]filter=(\S+)/gm)].flatMap(([, name]) => name ?? []))];
}

export async function usesLfs(mirror: Mirror, commit: string): Promise<boolean> {
  return (await filtersNamedIn(mirror, commit)).includes("lfs");
}
