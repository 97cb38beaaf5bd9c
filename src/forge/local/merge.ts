import { firstFew } from "../../domain/text/format.ts";
import type { Branch } from "../../git/checkout.ts";
import { identityEnvironment } from "../../git/commit.ts";
import { git } from "../../git/git.ts";
import type { Mirror } from "../../git/mirror.ts";
import type { Clock } from "../../ports/clock.ts";
import type { MergeRequest, MergeResult } from "../../ports/forge.ts";
import { buildMergeCommit } from "./merge-commit.ts";
import { obstacleTo } from "./obstacles.ts";
import type { PullRead, PullRequests, PullRow } from "./pull-requests.ts";
import { withNote } from "./recovery.ts";
import type { BranchPair, Repository } from "./repository.ts";

const FILES_NAMED = 10;

interface Parts {
  pulls: PullRequests;
  repository: Repository;
  mirror: Mirror;
  clock: Clock;
}

export async function merge(parts: Parts, request: MergeRequest): Promise<MergeResult> {
  const { pulls, repository, mirror, clock } = parts;
  let first = await pulls.read(request.pullRequest);
  if (first.branches && first.branches.base.name !== request.baseBranch) {
    // Nobody can retarget a pull request here, so this one is from format 1 or its issue's base has changed.
    await pulls.update(request.pullRequest, { base_branch: request.baseBranch });
    first = await pulls.read(request.pullRequest);
  }
  if (!isAsNamed(first, request)) return outcomeOf(first);
  const { pull, branches } = first;
  const obstacle = await obstacleTo(repository, branches.base);
  if (obstacle) return { kind: "refused", reason: obstacle };

  const context = { mirror, committer: await repository.committer(), at: pull.merge_at ?? clock.now() };
  const built = await buildMergeCommit(context, request, branches.base.tree);
  if (built.kind === "conflict") {
    const reason = `${pull.branch} conflicts with ${branches.base.name} in ${firstFew(built.files, FILES_NAMED)}. Resolve that on the branch.`;
    return { kind: "refused", reason };
  }
  if (built.kind === "empty") return markMerged(pulls, pull);

  await pulls.update(pull.number, { merge_commit: built.commit, merge_at: context.at });
  await copyObjects(repository, mirror, built.commit, request);

  // `git merge` moves whichever branch is checked out, so read again in case the user has switched meanwhile.
  const before = await pulls.read(pull.number);
  if (!isAsNamed(before, request)) return outcomeOf(before);
  const { base } = before.branches;
  const move = base.worktree ? { worktree: base.worktree, from: base.commit, to: built.commit } : undefined;
  const reason =
    (await obstacleTo(repository, base)) ??
    (await withNote(mirror.path, { branch: base.name, move }, () =>
      fastForward(repository, base, built.commit, pull.branch),
    ));

  // The repository says whether it happened, by the same test as after a kill.
  const after = await pulls.read(pull.number);
  return reason !== undefined && isAsNamed(after, request) ? { kind: "refused", reason } : outcomeOf(after);
}

function isAsNamed(read: PullRead, request: MergeRequest): read is PullRead & { branches: BranchPair } {
  const { head, base } = read.branches ?? {};
  return head?.commit === request.head && base?.commit === request.base && base.name === request.baseBranch;
}

async function markMerged(pulls: PullRequests, { number }: PullRow): Promise<MergeResult> {
  return outcomeOf({ pull: await pulls.update(number, { state: "merged" }) });
}

function outcomeOf({ pull }: PullRead): MergeResult {
  return { kind: pull.state === "merged" ? "merged" : "moved" };
}

/** Copies what the commit adds to the head and the base, and changes no ref. */
async function copyObjects(
  repository: Repository,
  mirror: Mirror,
  commit: string,
  { head, base }: MergeRequest,
): Promise<void> {
  const input = `${commit}\n^${head}\n^${base}\n`;
  const pack = await mirror.git(["pack-objects", "--revs", "--stdout", "-q"], { input, raw: true });
  await repository.git(["unpack-objects", "-q"], { input: pack.stdout, raw: true });
}

/** Moves the base, with its files where it is checked out. Returns the reason if git refuses. */
async function fastForward(
  repository: Repository,
  base: Branch,
  commit: string,
  branch: string,
): Promise<string | undefined> {
  const action = `hydraflow: merge ${branch}`;
  const args = base.worktree
    ? ["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", commit]
    : ["update-ref", "-m", action, `refs/heads/${base.name}`, commit, base.commit];
  const { exitCode, stderr } = await git(args, {
    cwd: base.worktree ?? repository.root,
    config: { [`branch.${base.name}.mergeOptions`]: "", "core.quotePath": "false" },
    env: { ...identityEnvironment(await repository.committer()), GIT_REFLOG_ACTION: action },
    accept: [1, 2, 128],
  });
  if (exitCode === 0) return undefined;
  const files = stderr.split("\n").flatMap((line) => (line.startsWith("\t") ? [line.trim()] : []));
  if (files.length === 0) return `Git could not move ${base.name}: ${stderr.trim()}`;
  return (
    `Merging would overwrite uncommitted, untracked or ignored files in ${base.worktree}: ${firstFew(files, FILES_NAMED)}. ` +
    "Commit, stash or move them, and the merge will go ahead."
  );
}
