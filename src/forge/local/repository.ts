import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { once } from "../../domain/async.ts";
import { LastingError } from "../../domain/errors.ts";
import { type Branch, readBranches } from "../../git/checkout.ts";
import type { Committer } from "../../git/commit.ts";
import { type GitOptions, type GitResult, git, gitLine } from "../../git/git.ts";

export interface BranchPair {
  head: Branch | undefined;
  base: Branch;
}

export interface GitDirs {
  /** The checkout's own, which differs from `common` in a linked worktree. */
  own: string;
  common: string;
}

/** The user's own repository. */
export interface Repository {
  root: string;
  /** Runs git in the checkout. */
  git(args: readonly string[], options?: GitOptions): Promise<GitResult>;
  gitDirs(): Promise<GitDirs>;
  committer(): Promise<Committer>;
  /** Both, read with one git process. The project's base stands in for one that is not given or is gone. */
  branches(head: string, base?: string | null): Promise<BranchPair>;
}

export function openRepository(
  root: string,
  baseName: () => Promise<string>,
  committer: () => Promise<Committer>,
): Repository {
  const run: Repository["git"] = (args, options) => git(args, { ...options, cwd: root });
  const gitDirs = once(() => gitDirsOf(root));
  return {
    root,
    git: run,
    gitDirs,
    committer: once(committer),
    async branches(head: string, own?: string | null): Promise<BranchPair> {
      const wanted = await baseName();
      const found = await readBranches(root, [head, own ?? wanted, wanted]);
      const named = (name: typeof own): Branch | undefined => found.find((branch) => branch.name === name);
      const base = named(own) ?? named(wanted);
      if (!base) throw new LastingError(`The base branch ${wanted} is not in ${root}. Restore it, or set base_branch.`);
      return { head: named(head), base };
    },
  };
}

export async function gitDirsOf(cwd: string): Promise<GitDirs> {
  const printed = await gitLine(["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"], { cwd });
  const [own = "", common = own] = printed.split("\n");
  return { own, common };
}

/** Whether `head` changes something and the base has all of that change, as after a squash or a rebase by hand. */
export async function hasChange(repository: Repository, base: Branch, head: string): Promise<boolean> {
  const cwd = repository.root;
  const objects = join((await repository.gitDirs()).common, "objects");
  // The trial merge writes objects, which must not litter the user's repository.
  const scratch = await mkdtemp(join(tmpdir(), "hydraflow-objects-"));
  try {
    const env = { GIT_OBJECT_DIRECTORY: scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
    const trial = await git(["merge-tree", "--write-tree", base.commit, head], { cwd, env, accept: [1, 128] });
    if (trial.exitCode !== 0 || trial.stdout.trim() !== base.tree) return false;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  const change = await git(["diff", "--quiet", "--no-ext-diff", `${base.commit}...${head}`], { cwd, accept: [1] });
  return change.exitCode === 1;
}
