import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { UsageError, UserError } from "../domain/errors.ts";
import type { Revision } from "../ports/workspace.ts";
import { contains, readBranches } from "./checkout.ts";
import { git, gitLine, readConfig } from "./git.ts";
import { pushLfsFiles } from "./lfs.ts";
import type { Mirror } from "./mirror.ts";
import { sourceOf } from "./source.ts";

// Puts a commit of the mirror on a branch in the user's own repository. It loses no commit or edit of theirs.

interface Request extends Revision {
  /** The user's checkout. */
  root: string;
  branch: string;
  /** Where to make a new worktree, in place of switching the checkout. */
  directory?: string;
  /** Whether the checkout may be switched to it, if there is no `directory`. */
  maySwitch: boolean;
  /** Commits that are not the user's own, so that a branch which is at one of them may be moved. */
  replaceable: readonly string[];
}

/** The folder that has the branch checked out. Undefined if the checkout was not switched, since that was not safe. */
export async function checkOutBranch(mirror: Mirror, request: Request): Promise<string | undefined> {
  const { root: cwd, branch, commit, directory } = request;
  const { commit: tip, worktree } = (await readBranches(cwd, [branch])).find(({ name }) => name === branch) ?? {};
  const isThere = worktree && directory && existsSync(directory) && realpathSync(directory) === worktree;
  if (directory !== undefined && !isThere) assertCanAdd(directory, branch, worktree);

  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow"];
  await git(["fetch", ...flags, "--", mirror.path, commit], { cwd, config: { "protocol.version": "2" } });
  await pushLfsFiles(sourceOf(mirror, cwd, undefined), request);
  if (!tip || !(await contains(cwd, tip, commit))) await moveBranch(request, tip, worktree);
  if (worktree) return worktree;

  if (directory !== undefined) {
    await git(["worktree", "add", "--quiet", "--", directory, branch], { cwd });
    return directory;
  }
  // With several repositories in the settings, this checkout may be another one's.
  const isRelated = (await git(["merge-base", "HEAD", commit], { cwd, accept: [1, 128] })).exitCode === 0;
  if (!request.maySwitch || !isRelated || (await hasUncommittedChanges(cwd))) return undefined;
  const args = ["switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--", branch];
  return (await git(args, { cwd, accept: [1, 128] })).exitCode === 0 ? cwd : undefined;
}

/** Makes a plain `git push` go to the first remote whose address is wanted, and returns its name if there is one. */
export async function trackRemote(
  cwd: string,
  branch: string,
  isWanted: (url: string) => boolean,
): Promise<string | undefined> {
  const remotes = await readConfig("^remote\\..*\\.url$", { cwd });
  const [key] = remotes.find(([, url]) => isWanted(url)) ?? [];
  const remote = key?.slice("remote.".length, -".url".length);
  if (remote === undefined || (await gitLine(["config", `branch.${branch}.remote`], { cwd, accept: [1] })))
    return remote;
  await git(["config", `branch.${branch}.remote`, remote], { cwd });
  await git(["config", `branch.${branch}.merge`, `refs/heads/${branch}`], { cwd });
  return remote;
}

function assertCanAdd(directory: string, branch: string, worktree: string | undefined): void {
  if (worktree)
    throw new UserError(`${branch} is checked out in ${worktree} already. Work there, or switch that away.`);
  if (existsSync(directory) && (!statSync(directory).isDirectory() || readdirSync(directory).length > 0)) {
    throw new UsageError(`${directory} exists already. Name a new or empty folder.`);
  }
}

async function moveBranch(
  { root: cwd, branch, commit, replaceable }: Request,
  tip?: string,
  worktree?: string,
): Promise<void> {
  if (tip && !replaceable.includes(tip) && !(await contains(cwd, commit, tip))) {
    throw new UserError(
      `Your branch ${branch} has commits that the work so far lacks, so it was left alone. Push them, or rename the branch, and try again.`,
    );
  }
  if (!worktree) return void (await git(["update-ref", `refs/heads/${branch}`, commit, tip ?? ""], { cwd }));
  if (await hasUncommittedChanges(worktree)) {
    throw new UserError(
      `${branch} is checked out in ${worktree}, with uncommitted changes. Commit or stash them first.`,
    );
  }
  await git(["switch", "--quiet", "--no-overwrite-ignore", `--force-create=${branch}`, commit], { cwd: worktree });
}

/** Untracked files do not count, since git refuses to overwrite one. */
async function hasUncommittedChanges(cwd: string): Promise<boolean> {
  return (await gitLine(["status", "--porcelain", "--untracked-files=no"], { cwd })) !== "";
}
