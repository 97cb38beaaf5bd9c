import {
  appendFileSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { mkdtemp, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { usesLfs } from "../git/attributes.ts";
import type { Identity } from "../git/commit.ts";
import { git, type Refs, toRaw } from "../git/git.ts";
import { fetchLfsFiles, LFS_FILTER } from "../git/lfs.ts";
import { objectFormatOf, UNCONFIGURED } from "../git/mirror.ts";
import { fetchMissingFiles } from "../git/partial-clone.ts";
import type { Source } from "../git/source.ts";
import type { Submodule, Submodules } from "../git/submodules.ts";
import type { Revision } from "../ports/workspace.ts";
import { entryAt, onDisk, parentsOf } from "./files.ts";
import { reset, type Spared, submoduleTree, type WorkTree } from "./work-tree.ts";

/** What a folder is to look like to the agents and commands that work in it. */
export interface Clone extends Revision {
  /** The tree to check out, where it is not the commit's own. */
  files?: string;
  /** Without one, HEAD is detached. */
  branch?: string;
  /** What `origin/HEAD` names. */
  baseBranch?: string;
  refs: Refs;
  /** Where the empty repository that its `.git` starts from is kept. */
  template: string;
  identity: Identity;
  /** The raw text of `info/exclude`. */
  excludes: string;
  spared: Spared;
}

/** Makes the folder what a recursive clone would be, with a new `.git` that borrows the mirror's objects. */
export async function checkOut(
  tree: WorkTree,
  clone: Clone,
  submodules: Submodules,
  signal?: AbortSignal,
): Promise<void> {
  const found = await download(tree.source, clone, submodules, signal);
  mkdirSync(tree.directory, { recursive: true });
  mkdirSync(dirname(tree.index), { recursive: true });
  rmSync(join(tree.directory, ".git"), { recursive: true, force: true });
  // An ignored link survives a reset. In a submodule's path it would lead our writes out of the workspace.
  for (const path of found.flatMap((submodule) => [submodule.path, ...parentsOf(submodule.path)].reverse())) {
    if (entryAt(tree.directory, path)?.isDirectory() === false) rmSync(onDisk(tree.directory, path));
  }
  await reset(tree, clone.files ?? clone.commit, clone.spared, signal);
  await writeGitDir(tree, clone, found);
  for (const submodule of found) {
    const { commit, base, source } = submodule;
    const refs = await source.mirror.refs("refs/tags", "refs/remotes");
    const innerTree = submoduleTree(tree, submodule);
    const inner = {
      commit,
      base,
      refs,
      template: `${innerTree.index}-template`,
      identity: clone.identity,
      excludes: "",
      spared: () => false,
    };
    await checkOut(innerTree, inner, submodules, signal);
  }
}

/** Fetches what the commit needs beside git's own objects, and returns its submodules. */
export async function download(
  source: Source,
  revision: Revision,
  submodules: Submodules,
  signal?: AbortSignal,
): Promise<Submodule[]> {
  await fetchMissingFiles(source, revision, signal);
  // The base's too, for whoever compares with it or takes its side of a conflict.
  for (const commit of new Set([revision.commit, revision.base]))
    await fetchLfsFiles(source, { ...revision, commit }, signal);
  const found = await submodules.of(source, revision);
  for (const submodule of found) {
    for (const commit of new Set([submodule.commit, submodule.base])) await submodules.fetch(submodule, commit, signal);
  }
  return found;
}

/** The orchestrator runs git in it only now, before anything else has touched it. */
async function writeGitDir(tree: WorkTree, clone: Clone, submodules: readonly Submodule[]): Promise<void> {
  const { mirror } = tree.source;
  const { commit, branch, identity } = clone;
  const gitDir = join(tree.directory, ".git");
  cpSync(await emptyRepository(clone), gitDir, { recursive: true });

  const settings = {
    "user.name": identity.name,
    "user.email": identity.email,
    "commit.gpgSign": "false",
    "gc.auto": "0",
    ...((await usesLfs(mirror, commit)) && LFS_FILTER),
    ...Object.fromEntries(submodules.map(({ name, url }) => [`submodule.${name}.url`, url])),
  };
  appendFileSync(join(gitDir, "config"), Object.entries(settings).map(configEntry).join(""));
  writeFileSync(join(gitDir, "objects", "info", "alternates"), `${join(mirror.path, "objects")}\n`);
  if (mirror.isShallow) copyFileSync(join(mirror.path, "shallow"), join(gitDir, "shallow"));
  mkdirSync(join(gitDir, "info"));
  writeFileSync(join(gitDir, "info", "exclude"), clone.excludes, "latin1");
  copyFileSync(tree.index, join(gitDir, "index"));
  // git goes by the index's own time to notice an edit made in the second of the checkout.
  const { atime, mtime } = statSync(tree.index);
  utimesSync(join(gitDir, "index"), atime, mtime);

  const head = branch ? `update ${toRaw(`refs/heads/${branch}`)}` : "option no-deref\nupdate HEAD";
  const input = [...[...clone.refs].map(([name, id]) => `update ${name} ${id}\n`), `${head} ${commit}\n`].join("");
  await git(["update-ref", "--stdin"], {
    gitDir,
    env: UNCONFIGURED,
    config: { "core.logAllRefUpdates": "false" },
    input,
    raw: true,
  });
}

async function emptyRepository({ template, commit, branch = "main", baseBranch }: Clone): Promise<string> {
  if (!existsSync(template)) {
    // Made aside, so that a crash leaves none that is half done.
    const unfinished = await mkdtemp(`${template}-`);
    const args = ["init", "--quiet", "--template=", objectFormatOf(commit), `--initial-branch=${branch}`];
    await git(args, { cwd: unfinished, env: UNCONFIGURED });
    const origin = "refs/remotes/origin";
    if (baseBranch)
      await git(["symbolic-ref", `${origin}/HEAD`, `${origin}/${baseBranch}`], { cwd: unfinished, env: UNCONFIGURED });
    await rename(unfinished, template);
  }
  return join(template, ".git");
}

function configEntry([key, value]: [string, string]): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [section, ...middle] = key.split(".");
  const name = middle.pop();
  return `[${section}${middle.length > 0 ? ` ${quote(middle.join("."))}` : ""}]\n\t${name} = ${quote(value)}\n`;
}
