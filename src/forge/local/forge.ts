import { z } from "zod";
import type { IssueText } from "../../domain/attachments.ts";
import type { Branches } from "../../domain/branches.ts";
import type { PullRequest, PullRequestDetails, PullRequestText } from "../../domain/issue.ts";
import type { Committer } from "../../git/commit.ts";
import type { Mirror } from "../../git/mirror.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Forge, MergeRequest, MergeResult } from "../../ports/forge.ts";
import type { Database } from "../../store/database.ts";
import { decode } from "../../store/tables.ts";
import { listAttachments } from "./attachments.ts";
import { createIssueReader, OPERATOR } from "./issue-reader.ts";
import { createIssueWriter } from "./issue-writer.ts";
import { merge } from "./merge.ts";
import { isInUse, obstacleTo } from "./obstacles.ts";
import { createPullRequests, type PullRow } from "./pull-requests.ts";
import { recover, withNote } from "./recovery.ts";
import { openRepository } from "./repository.ts";

interface LocalForgeOptions {
  database: Database;
  repo: string;
  /** The root of the user's checkout. */
  checkout: string;
  /** It holds the head and the base by the time `merge` is called. */
  mirror: Mirror;
  /** The project's base branch. */
  base: () => Promise<string>;
  committer: () => Promise<Committer>;
  clock: Clock;
}

/** A forge with no server: issues are in the database, and branches in the user's own repository. */
export function createLocalForge(options: LocalForgeOptions): Forge {
  const { database, repo, mirror, clock } = options;
  const repository = openRepository(options.checkout, options.base, options.committer);
  const pulls = createPullRequests(database, repo, repository);
  const parts = { pulls, repository, mirror, clock };
  return {
    prepare: (): Promise<void> => recover(repository, mirror.path),
    self: async (): Promise<string> => OPERATOR,
    canWrite: async (login: string): Promise<boolean> => login === OPERATOR,
    ...createIssueReader(database, repo),
    ...createIssueWriter(database, repo, clock),
    listAttachments: (number: number, texts: readonly IssueText[]) =>
      listAttachments(database.read, { repo, number }, texts),

    async findPullRequest(branch: string): Promise<PullRequest | undefined> {
      const pull = await pulls.latest(branch);
      return pull && pullRequestOf(pull);
    },

    async readPullRequest(number: number): Promise<PullRequestDetails> {
      const { pull } = await pulls.read(number);
      const text = { title: decode(z.string(), pull.title), body: decode(z.string(), pull.body) };
      const merged = pull.state === "merged" && pull.merge_commit !== null && { mergeCommit: pull.merge_commit };
      const base = pull.base_branch ?? (await options.base());
      return { ...pullRequestOf(pull), ...text, base, fromFork: false, ...merged };
    },

    async ensurePullRequest(branches: Branches, text: PullRequestText): Promise<PullRequest> {
      const latest = await pulls.latest(branches.head);
      return pullRequestOf(latest?.state === "open" ? latest : await pulls.open(branches, text));
    },

    async editPullRequest(
      number: number,
      { title, body, base }: Partial<PullRequestText & { base: string }>,
    ): Promise<void> {
      if (base !== undefined) await pulls.retarget(number, base);
      if (title === undefined && body === undefined) return;
      await pulls.update(number, { title: JSON.stringify(title), body: JSON.stringify(body) });
    },

    merge: (request: MergeRequest): Promise<MergeResult> => merge(parts, [request]),
    batches: {
      merge: (requests: readonly MergeRequest[], tree: string): Promise<MergeResult> => merge(parts, requests, tree),
      async readObstacle(number: number): Promise<string | undefined> {
        const { branches } = await pulls.read(number);
        return branches && obstacleTo(repository, branches.base);
      },
    },

    async deleteBranch(branch: string, commit: string): Promise<void> {
      const { head } = await repository.branches(branch);
      if (head?.commit !== commit || (await isInUse(repository, head))) return;
      // Status 1 means that the user has just moved or locked it, so it stays.
      await withNote(mirror.path, { branch }, () =>
        repository.git(["update-ref", "-d", `refs/heads/${branch}`, commit], { accept: [1] }),
      );
    },
  };
}

function pullRequestOf({ number, state, branch, head }: PullRow): PullRequest {
  return { number, state, branch, head };
}
