import { UsageError, UserError } from "../domain/errors.ts";
import { assertGitVersion, git, gitLine } from "./git.ts";

/** The user's checkout around `cwd`. `gitDir` is the one that its linked work trees share. */
export async function findCheckout(cwd: string): Promise<{ root: string; gitDir: string }> {
  const found = await git(["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"], {
    cwd,
    accept: [128],
  });
  const [root, gitDir] = found.stdout.split("\n");
  if (found.exitCode === 0 && root && gitDir) return { root, gitDir };
  if (/not a git repository|must be run in a work tree/.test(found.stderr)) {
    throw new UsageError(`${cwd} is not inside a git checkout. Go to your project's folder, or run \`git init\` here.`);
  }
  throw new UsageError(`git cannot use ${cwd}: ${found.stderr.trim()}`);
}

/** Undefined while HEAD is detached. */
export async function currentBranch(root: string): Promise<string | undefined> {
  return (await gitLine(["branch", "--show-current"], { cwd: root })) || undefined;
}

export async function originOf(root: string): Promise<string | undefined> {
  return (await gitLine(["config", "--get", "remote.origin.url"], { cwd: root, accept: [1] })) || undefined;
}

/** Refuses, before any money is spent, a checkout that the local forge cannot work in. */
export async function assertUsable(root: string, base: string): Promise<void> {
  await assertGitVersion();
  const args = ["rev-parse", "--verify", "--quiet", `refs/heads/${base}^{commit}`];
  if (await gitLine(args, { cwd: root, accept: [1] })) return;
  throw new UsageError(`There is no commit on a branch named "${base}". Make one, or set base_branch to another.`);
}

export interface Branch {
  name: string;
  commit: string;
  tree: string;
  /** The folder in which it is checked out. */
  worktree: string | undefined;
}

export async function readBranches(cwd: string, names: readonly string[]): Promise<Branch[]> {
  const format = "--format=%(refname:lstrip=2)%00%(objectname)%00%(tree)%00%(worktreepath)%00";
  const { stdout } = await git(["for-each-ref", format, ...names.map((name) => `refs/heads/${name}`)], { cwd });
  return stdout.split("\0\n").map((record) => {
    const [name = "", commit = "", tree = "", worktree] = record.split("\0");
    return { name, commit, tree, worktree: worktree || undefined };
  });
}

/** Whether `commit` is in the history of `tip`. One that git has pruned is in no history. */
export async function contains(cwd: string, tip: string, commit: string): Promise<boolean> {
  if (tip === commit) return true;
  const { exitCode, stderr } = await git(["merge-base", "--is-ancestor", commit, tip], { cwd, accept: [1, 128] });
  if (exitCode === 128 && !stderr.includes("Not a valid commit name")) {
    throw new UserError(`git merge-base failed: ${stderr.trim()}`);
  }
  return exitCode === 0;
}
