import { firstFew } from "../../domain/text/format.ts";
import type { Branch } from "../../git/checkout.ts";
import { identityEnvironment } from "../../git/commit.ts";
import { git } from "../../git/git.ts";
import type { Mirror } from "../../git/mirror.ts";
import type { Clock } from "../../ports/clock.ts";
import type { MergeRequest, MergeResult } from "../../ports/forge.ts";
import { buildMergeCommit } from "./merge-commit.ts";
import { obstacleTo } from "./obstacles.ts";
import type { PullRead, PullRequests } from "./pull-requests.ts";
import { withNote } from "./recovery.ts";
import type { Repository } from "./repository.ts";

const FILES_NAMED = 10;
const NOT_AS_CHECKED: MergeResult = { kind: "refused", reason: "Together they give other files than were checked." };

interface Parts {
  pulls: PullRequests;
  repository: Repository;
  mirror: Mirror;
  clock: Clock;
}

/** Lands the pull requests in order, in one move of the base. With `tree`, only if the base then has that tree. */
export async function merge(parts: Parts, requests: readonly MergeRequest[], tree?: string): Promise<MergeResult> {
  const { pulls, repository, mirror, clock } = parts;
  const readAll = (): Promise<PullRead[]> => Promise.all(requests.map((request) => readTargeted(pulls, request)));
  const baseIfAsNamed = (reads: readonly PullRead[]): Branch | undefined =>
    requests.every((request, index) => isAsNamed(reads[index], request)) ? reads[0]?.branches?.base : undefined;

  const first = await readAll();
  const start = baseIfAsNamed(first);
  if (!start) return outcomeOf(first);
  const obstacle = await obstacleTo(repository, start);
  if (obstacle) return { kind: "refused", reason: obstacle };

  const committer = await repository.committer();
  let tip = { commit: start.commit, tree: start.tree };
  for (const request of requests) {
    const pull = await pulls.load(request.pullRequest);
    const at = pull.merge_at ?? clock.now();
    const built = await buildMergeCommit({ mirror, committer, at }, { ...request, base: tip.commit }, tip.tree);
    if (built.kind === "conflict") {
      const reason = `${pull.branch} conflicts with ${start.name} in ${firstFew(built.files, FILES_NAMED)}. Resolve that on the branch.`;
      return { kind: "refused", reason };
    }
    if (built.kind === "empty" && requests.length > 1) return NOT_AS_CHECKED;
    if (built.kind === "empty") return outcomeOf([{ pull: await pulls.update(pull.number, { state: "merged" }) }]);
    await pulls.update(pull.number, { merge_commit: built.commit, merge_at: at });
    tip = built;
  }
  if (tree !== undefined && tip.tree !== tree) return NOT_AS_CHECKED;
  await copyObjects(repository, mirror, tip.commit, [start.commit, ...requests.map(({ head }) => head)]);

  // `git merge` moves whichever branch is checked out, so read again in case the user has switched meanwhile.
  const before = await readAll();
  const base = baseIfAsNamed(before);
  if (!base) return outcomeOf(before);
  const move = base.worktree ? { worktree: base.worktree, from: base.commit, to: tip.commit } : undefined;
  const branches = before.map(({ pull }) => pull.branch).join(", ");
  const reason =
    (await obstacleTo(repository, base)) ??
    (await withNote(mirror.path, { branch: base.name, move }, () =>
      fastForward(repository, base, tip.commit, branches),
    ));

  // The repository says whether it happened, by the same test as after a kill.
  const after = await readAll();
  return reason !== undefined && baseIfAsNamed(after) ? { kind: "refused", reason } : outcomeOf(after);
}

async function readTargeted(pulls: PullRequests, { pullRequest, baseBranch }: MergeRequest): Promise<PullRead> {
  const read = await pulls.read(pullRequest);
  if (!read.branches || read.branches.base.name === baseBranch) return read;
  // Nobody can retarget a pull request here, so this one is from format 1 or its issue's base has changed.
  await pulls.update(pullRequest, { base_branch: baseBranch });
  return pulls.read(pullRequest);
}

function isAsNamed(read: PullRead | undefined, request: MergeRequest): boolean {
  const { head, base } = read?.branches ?? {};
  return head?.commit === request.head && base?.commit === request.base && base.name === request.baseBranch;
}

function outcomeOf(reads: readonly PullRead[]): MergeResult {
  return { kind: reads.every(({ pull }) => pull.state === "merged") ? "merged" : "moved" };
}

/** Copies what the commit adds to those that are there, and changes no ref. */
async function copyObjects(
  repository: Repository,
  mirror: Mirror,
  commit: string,
  present: readonly string[],
): Promise<void> {
  const input = `${commit}\n${present.map((id) => `^${id}\n`).join("")}`;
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
