import { resolve } from "node:path";
import { once } from "../domain/async.ts";
import { defaultBranches } from "../domain/branches.ts";
import type { Settings } from "../domain/settings.ts";
import { filtersNamedIn, foreignFilters } from "../git/attributes.ts";
import { commitTree, signOffOf } from "../git/commit.ts";
import { assertGitVersion, fromRaw, splitNul } from "../git/git.ts";
import * as history from "../git/history.ts";
import { commitBefore, findMergeCommit } from "../git/landing.ts";
import { dependsOnAttributes, merge, replay, resolutions, revert, squash } from "../git/merge.ts";
import type { Mirror } from "../git/mirror.ts";
import { Remote } from "../git/remote.ts";
import { type Source, sourceOf } from "../git/source.ts";
import { Submodules } from "../git/submodules.ts";
import type { ForgeServer } from "../ports/forge-server.ts";
import type { Log } from "../ports/log.ts";
import type { Repository, Revision } from "../ports/workspace.ts";
import { type Environment, isTemporaryMachine } from "../process/environment.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { download } from "./clone.ts";
import type { RepositoryContext } from "./context.ts";
import { readInstructions } from "./instructions.ts";
import { lendFiles } from "./lent-files.ts";
import { pathsToCopy, readTransportSettings, readUser } from "./user.ts";
import { IssueWorkspace } from "./workspace.ts";

interface RepositoryOptions {
  /** A fetch creates it if it is missing. */
  mirror: Mirror;
  /** The folder that holds one workspace for each issue. Checks run in `checks`, beside it. */
  workspaces: string;
  /** Absent on the local forge, where the checkout is fetched from and pushed to. */
  server: Pick<ForgeServer, "gitAddress"> | undefined;
  /** The project's base branch. */
  base: string;
  /** The user's checkout: the source of the identity, the excludes and `workspace.copy_files`. */
  checkout: string;
  settings: Settings;
  env: Environment;
  log: Pick<Log, "warn">;
  /** Asked for only when a command is run. */
  sandbox(): Promise<Sandbox>;
  /** Ends fetches and pushes. */
  signal?: AbortSignal;
}

/** Opening fetches nothing and takes no lock, so it is safe beside a process that is at work in the same mirror. */
export function openRepository(options: RepositoryOptions): Repository {
  const { mirror, server, checkout, settings, env, log, sandbox, signal } = options;
  const source = sourceOf(mirror, checkout, server);
  const remote = new Remote(source, options.base, signal);
  const changesMachines = settings.database_url !== undefined || (server !== undefined && isTemporaryMachine(env));
  const user = once(() => readUser(checkout, settings, env));
  const context: RepositoryContext = {
    ...{ source, remote, checkout, settings, env, log, sandbox, user },
    submodules: new Submodules(source, () => readTransportSettings(checkout, env)),
    workspaces: resolve(options.workspaces),
    copies: pathsToCopy(checkout, settings, env),
  };

  return {
    defaultBase: options.base,
    lendFiles,
    fetch: (branches) => remote.fetch(branches),
    push: (branches, commit, expected) => remote.push(branches, commit, expected),
    assertUsable: () => assertUsable(context, options.base, signal),
    has: (commit) => history.has(mirror, commit),
    contains: (commit, ancestor) => history.contains(mirror, commit, ancestor),
    mergeBase: (one, other) => history.mergeBase(mirror, one, other),
    commonAncestor: (one, other) => history.commonAncestor(mirror, one, other),
    firstParents: (commit, count) => history.firstParents(mirror, commit, count),
    diff: (base, head, options) => history.diff(mirror, base, head, options),
    changedFiles: (base, head) => history.changedFiles(mirror, base, head),
    diffStat: (base, head) => history.diffStat(mirror, base, head),
    filteredFiles: (base, head, attributesOf) => filteredFiles(mirror, { base, head }, attributesOf),
    merge: async (head, base) => merge(mirror, head, base, (await user()).committer),
    squash: async (head, base, message) => squash(mirror, { head, base, message, committer: (await user()).committer }),
    findMergeCommit: (head, tip) => findMergeCommit(mirror, head, tip),
    commitBefore: (head, merged) => commitBefore(mirror, head, merged),
    revert: async (issue, range, message) => {
      const reverted = await revert(mirror, { ...range, committer: (await user()).committer }, message);
      await mirror.save(issue, reverted.commit);
      return reverted;
    },
    resolutions: (base, head) => resolutions(mirror, base, head),
    countCommits: (base, head) => history.countCommits(mirror, base, head),
    emptyCommit: async (parent, message) => {
      const [tree, { committer }] = [await history.treeOf(mirror, parent), await user()];
      return commitTree(mirror, { tree, parents: [parent], message, committer });
    },
    dependsOnAttributes: (head, base) => dependsOnAttributes(mirror, head, base),
    replay: async (issue, range, message) => {
      const replayed = await replay(mirror, { ...range, committer: (await user()).committer }, message);
      await mirror.save(issue, range.head);
      await mirror.save(issue, replayed.commit);
      return replayed;
    },
    trailers: (tip, key, since) => history.trailers(mirror, tip, key, since),
    signOff: async () => signOffOf((await user()).committer),
    treeOf: (commit) => history.treeOf(mirror, commit),
    obtain: async (commit) => {
      if (history.isId(commit) && !(await history.has(mirror, commit))) await remote.fetchCommit(commit);
      return history.has(mirror, commit);
    },
    sameTree: (one, other) => history.sameTree(mirror, one, other),
    listFiles: async (commit) =>
      new Map([...(await history.entriesOf(mirror, commit))].map(([path, { mode, id }]) => [path, `${mode} ${id}`])),
    readFile: (commit, path) => history.readFile(mirror, commit, path),
    instructions: (commit, focus) => readInstructions(mirror, commit, focus),
    workspace: (issue, branches) => new IssueWorkspace(issue, { ...context, branches }),
    sharedCommits: changesMachines ? remote.sharedCommits : undefined,
  };
}

async function assertUsable(
  { source, remote, submodules, user }: RepositoryContext,
  baseBranch: string,
  signal?: AbortSignal,
): Promise<void> {
  await assertGitVersion();
  const { base } = await remote.fetch(defaultBranches(0, baseBranch));
  const downloadAll = async (from: Source, revision: Revision): Promise<void> => {
    for (const submodule of await download(from, revision, submodules, signal))
      await downloadAll(submodule.source, submodule);
  };
  await downloadAll(source, { commit: base, base });
  const { committer } = await user();
  if (committer.signingKey === undefined) return;
  const tree = await history.treeOf(source.mirror, base);
  await commitTree(source.mirror, { tree, parents: [], message: "Try the signing key", committer });
}

async function filteredFiles(
  mirror: Mirror,
  change: { base: string; head: string },
  attributesOf: string,
): Promise<string[]> {
  if ((await filtersNamedIn(mirror, attributesOf)).every((name) => name === "lfs")) return [];
  const listed = await history.changes(mirror, change, ["--name-only", "-z", "--diff-filter=d"], { raw: true });
  return [...(await foreignFilters(mirror, attributesOf, splitNul(listed))).keys()].map(fromRaw);
}
