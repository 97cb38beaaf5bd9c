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

/** Refuses, before any money is spent, a repository whose workspaces would be incomplete. */
export async function assertUsable(root: string, base: string): Promise<void> {
  await assertGitVersion();
  const ask = (...args: string[]): Promise<string> => gitLine(args, { cwd: root, accept: [1] });
  const [commit, format, promisors] = await Promise.all([
    ask("rev-parse", "--verify", "--quiet", `refs/heads/${base}^{commit}`),
    ask("rev-parse", "--is-shallow-repository", "--show-object-format"),
    ask("config", "--get-regexp", "^(remote\\..*\\.promisor|extensions\\.partialclone)$"),
  ]);
  const [shallow, hash] = format.split("\n");
  if (!commit) {
    throw new UsageError(`There is no commit on a branch named "${base}". Make one, or set base_branch to another.`);
  }
  if (shallow === "true") throw new UserError("This is a shallow clone. Run `git fetch --unshallow` first.");
  if (promisors.split("\n").some((line) => line !== "" && !line.endsWith(" false"))) {
    throw new UserError("This is a partial clone. Use a clone made without --filter.");
  }
  if (hash !== "sha1") throw unsupported(`${hash} object names`);

  await assertSupported(ask, commit);
}

/** `ask` runs git in a repository that has the commit, and takes status 1 for an answer. */
export async function assertSupported(ask: (...args: string[]) => Promise<string>, commit: string): Promise<void> {
  const [modes, lfs] = await Promise.all([
    ask("ls-tree", "-r", "--format=%(objectmode)", commit),
    ask("grep", "-l", "-E", "^[^#]*[[:space:]]filter=lfs", commit, "--", ":(glob)**/.gitattributes"),
  ]);
  if (modes.includes("160000")) throw unsupported("submodules");
  if (lfs) throw unsupported("Git LFS");
}

function unsupported(feature: string): UserError {
  return new UserError(
    `This repository uses ${feature}, which HydraFlow does not support. Use it on a repository or base branch without.`,
  );
}
