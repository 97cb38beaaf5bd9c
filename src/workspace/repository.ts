import { resolve } from "node:path";
import type { Settings } from "../domain/settings.ts";
import { assertSupported } from "../git/checkout.ts";
import { assertGitVersion, gitLine } from "../git/git.ts";
import { changedFiles, contains, diff, has, merge, mergeBase, sameTree, unresolved } from "../git/history.ts";
import { Mirror } from "../git/mirror.ts";
import { Remote, type RemoteAddress } from "../git/remote.ts";
import type { Repository } from "../ports/workspace.ts";
import type { Environment } from "../process/environment.ts";
import type { Sandbox } from "../process/sandbox.ts";
import { guidance } from "./guidance.ts";
import { pathsToCopy, readUser, type User } from "./user.ts";
import { IssueWorkspace, type WorkspaceContext } from "./workspace.ts";

interface RepositoryOptions {
  /** The bare mirror, which is created if it is missing. */
  mirror: string;
  /** The folder that holds one workspace for each issue. */
  workspaces: string;
  remote: RemoteAddress;
  base: string;
  /** The user's checkout: the source of the identity, the excludes and `workspace.copy_files`. */
  checkout: string;
  settings: Settings;
  env: Environment;
  /** Asked for only when a command is run. */
  sandbox(): Promise<Sandbox>;
}

/** Opening fetches nothing and takes no lock, so it is safe beside a process that is at work in the same mirror. */
export async function openRepository(options: RepositoryOptions): Promise<Repository> {
  const { checkout, settings, env, sandbox } = options;
  const copies = pathsToCopy(checkout, settings.workspace.copy_files);
  const mirror = new Mirror(resolve(options.mirror));
  const remote = new Remote(mirror, options.remote, options.base);
  await mirror.ready();

  let known: Promise<User> | undefined;
  const user = (): Promise<User> => {
    known ??= readUser(checkout).catch((error: unknown) => {
      known = undefined;
      throw error;
    });
    return known;
  };
  const workspaces = resolve(options.workspaces);
  const context: WorkspaceContext = { mirror, workspaces, checkout, copies, settings, env, sandbox, user };

  return {
    fetch: (issue) => remote.fetch(issue),
    push: (issue, commit, expected) => remote.push(issue, commit, expected),
    assertSupported: async (commit) => {
      await assertGitVersion();
      await assertSupported((...args) => gitLine(args, { gitDir: mirror.path, accept: [1] }), commit);
    },
    has: (commit) => has(mirror, commit),
    contains: (commit, ancestor) => contains(mirror, commit, ancestor),
    mergeBase: (one, other) => mergeBase(mirror, one, other),
    diff: (base, head, options) => diff(mirror, base, head, options),
    changedFiles: (base, head) => changedFiles(mirror, base, head),
    merge: (ours, theirs) => merge(mirror, ours, theirs, async () => (await user()).identity),
    unresolved: (base, head) => unresolved(mirror, base, head),
    sameTree: (one, other) => sameTree(mirror, one, other),
    guidance: (commit) => guidance(mirror, commit),
    workspace: (issue) => new IssueWorkspace(issue, context),
  };
}
