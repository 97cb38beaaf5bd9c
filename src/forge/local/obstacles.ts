import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Branch } from "../../git/checkout.ts";
import { gitDirsOf, type Repository } from "./repository.ts";

/** What git keeps in a worktree's git directory during each operation. */
const OPERATIONS: Readonly<Record<string, string>> = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase or `git am`",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick or revert",
  BISECT_LOG: "bisect",
};

/** These name the branch that a rebase or bisect will return to. Meanwhile git lists it as not checked out. */
const RETURNS_TO: readonly string[] = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];

/** Why the base must not be moved now, if there is a reason. */
export async function obstacleTo(repository: Repository, base: Branch): Promise<string | undefined> {
  const { own, common } = await repository.gitDirs();
  const { worktree } = base;
  if (worktree !== undefined && !existsSync(join(worktree, ".git"))) {
    return `${base.name} is checked out in ${worktree}, which is missing. Restore it, or run \`git worktree prune\`.`;
  }
  const baseGitDir = worktree && (worktree === repository.root ? own : (await gitDirsOf(worktree)).own);

  for (const gitDir of [common, ...linkedGitDirs(common)]) {
    if (gitDir !== own && gitDir !== baseGitDir && !returnsTo(gitDir, base.name)) continue;
    const operation = Object.entries(OPERATIONS).find(([marker]) => existsSync(join(gitDir, marker)))?.[1];
    const place = gitDir === own ? repository.root : `the worktree of ${gitDir}`;
    if (operation) return `A ${operation} is in progress in ${place}. Finish or abort it, and the merge will go ahead.`;
  }

  // Git updates the files before it locks the refs, so a held ref lock would leave the merge half done.
  const ownLocks = baseGitDir ? [join(baseGitDir, "index.lock"), join(baseGitDir, "HEAD.lock")] : [];
  const lock = [...ownLocks, join(common, "refs", "heads", `${base.name}.lock`)].find((file) => existsSync(file));
  return lock && `${lock} exists, so git may be at work there. If no git command is running, delete that file.`;
}

function linkedGitDirs(common: string): string[] {
  const folder = join(common, "worktrees");
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

function returnsTo(gitDir: string, branch: string): boolean {
  return RETURNS_TO.map((name) => join(gitDir, name)).some(
    (file) => existsSync(file) && [branch, `refs/heads/${branch}`].includes(readFileSync(file, "utf8").trim()),
  );
}

/** Whether the branch is checked out, or a rebase or bisect is going to return to it. */
export async function isInUse(repository: Repository, branch: Branch): Promise<boolean> {
  if (branch.worktree !== undefined) return true;
  const { common } = await repository.gitDirs();
  return [common, ...linkedGitDirs(common)].some((gitDir) => returnsTo(gitDir, branch.name));
}
