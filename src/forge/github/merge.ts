import { z } from "zod";
import { ForgeUnavailable, LastingError } from "../../domain/errors.ts";
import type { MergeMethod } from "../../domain/settings.ts";
import { SECOND, wait } from "../../http/retry.ts";
import type { MergeRequest, MergeResult } from "../../ports/forge.ts";
import type { Client } from "./client.ts";
import { bodyOf, explanation, isDenied, refusal } from "./errors.ts";
import type { Judge } from "./protection.ts";
import { readPull } from "./pull-requests.ts";
import type { Repository } from "./repository.ts";
import type { Rule } from "./rules.ts";
import type { Pull } from "./schemas.ts";
import { explainUnsigned } from "./signatures.ts";
import type { Call } from "./transport.ts";

/** GitHub works out whether a pull request can be merged only once it is asked. */
const SETTLING_DELAYS_MS = [250, SECOND, 2 * SECOND];

const ENQUEUE = `mutation($pullRequestId: ID!, $expectedHeadOid: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $pullRequestId, expectedHeadOid: $expectedHeadOid }) { mergeQueueEntry { id } }
}`;

const DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }";

const IN_QUEUE = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id isInMergeQueue } }
}`;
const inQueueSchema = z.object({
  repository: z.object({ pullRequest: z.object({ id: z.string(), isInMergeQueue: z.boolean() }) }),
});

// Each answer is held to its shape, since a proxy's page can come with a status of success.
const enqueuedSchema = z.object({ enqueuePullRequest: z.object({}) });
const dequeuedSchema = z.object({ dequeuePullRequest: z.object({}) });
const mergedSchema = z.object({ merged: z.literal(true), sha: z.string() });

const refused = (reason: string): MergeResult => ({ kind: "refused", reason });

function tooLate(error: unknown): MergeResult {
  if (error instanceof ForgeUnavailable && error.until !== undefined) return { kind: "moved" };
  throw error;
}

export function createMerge(
  client: Client,
  repository: Repository,
  judge: Judge,
): (request: MergeRequest) => Promise<MergeResult> {
  async function merge(request: MergeRequest, delays: readonly number[]): Promise<MergeResult> {
    const pull = await readPull(client, request.pullRequest);
    if (pull.merged_at) return { kind: "merged" };
    if (pull.head.sha !== request.head) return { kind: "moved" };
    if (pull.state === "closed") return refused("The pull request is closed. Reopen it to have it merged.");
    const base = request.baseBranch;
    if (pull.base.ref !== base) {
      return refused(
        `The pull request targets ${pull.base.ref}, but was checked against ${base}. Change its base back.`,
      );
    }

    // A merge is decided on what GitHub says now, not on what was kept for polling.
    judge.forget();
    const { protection, tip, rules, queue } = await judge.judge(pull);
    if (protection.state === "queued") return { kind: "queued" };
    if (tip !== request.base && !queue) return { kind: "moved" };
    if (protection.state === "satisfied")
      return (queue ? enqueue(pull, request) : mergeNow(request, rules)).catch(tooLate);
    if (protection.state === "behind") return refused(`The branch must be up to date. Merge ${base} into it.`);
    const [delay, ...rest] = delays;
    if (protection.state === "blocked" || delay === undefined) {
      return refused(protection.reason ?? "GitHub is still working out whether it can be merged. It is tried again.");
    }
    await wait(client.options, delay);
    return merge(request, rest);
  }

  async function enqueue({ node_id, head }: Pull, { deadline }: MergeRequest): Promise<MergeResult> {
    const answer = await client
      .graphql(ENQUEUE, { pullRequestId: node_id, expectedHeadOid: head.sha }, enqueuedSchema, deadline)
      .finally(() => judge.forget());
    if ("error" in answer) return refused(`The merge queue did not take it (${answer.error}). Queue it by hand.`);
    return { kind: "queued" };
  }

  async function mergeNow(request: MergeRequest, rules: readonly Rule[]): Promise<MergeResult> {
    const allowed = await allowedMethods(rules);
    const method = request.method ?? allowed[0];
    if (method === undefined || !allowed.includes(method)) {
      repository.forgetDetails();
      const choice = allowed.length > 0 ? `Set \`merge_method\` to ${allowed.join(" or ")}` : "Allow one on GitHub";
      return refused(
        `The repository does not allow ${method ? `the merge method ${method}` : "any merge method"}. ${choice}.`,
      );
    }
    const call: Call = {
      method: "PUT",
      path: `${client.root}/pulls/${request.pullRequest}/merge`,
      body: { sha: request.head, merge_method: method, commit_title: request.title, commit_message: request.message },
      deadline: request.deadline,
    };
    const reply = await client.confirmNotFound(() => client.call(call));
    if (reply.status === 409) return { kind: "moved" };
    if (isDenied(reply)) return refused(refusal(reply).message);
    if (reply.status === 405 || reply.status === 422) {
      repository.forgetDetails();
      const why = explanation(reply);
      if (/branch was modified/i.test(why)) return { kind: "moved" };
      if (/rebase merges cannot be automatically signed/i.test(why)) {
        return refused(`GitHub refused the merge (${why}). Set \`merge_method\` to squash or merge.`);
      }
      if (/verified signatures|signed commits|commits (must|to) be signed/i.test(why)) {
        return refused(explainUnsigned(request.baseBranch, why));
      }
      return refused(`GitHub refused the merge (${why}). Put that right, or merge by hand.`);
    }
    bodyOf(reply, mergedSchema);
    return { kind: "merged" };
  }

  /** In order of preference. */
  async function allowedMethods(rules: readonly Rule[]): Promise<MergeMethod[]> {
    const details = await repository.details();
    const on = {
      squash: details.allow_squash_merge,
      merge: details.allow_merge_commit,
      rebase: details.allow_rebase_merge,
    };
    return (["squash", "merge", "rebase"] as const).filter(
      (method) => on[method] && rules.every(({ methods }) => methods?.includes(method) ?? true),
    );
  }

  return (request) => merge(request, SETTLING_DELAYS_MS);
}

/** It throws unless GitHub says that the pull request is out of the queue, since one that stays there is merged. */
export async function dequeue(client: Client, judge: Judge, number: number): Promise<void> {
  const byHand = (why: string): LastingError =>
    new LastingError(`Take pull request ${number} out of the merge queue by hand: ${why}`);
  const [owner, name] = client.options.repo.split("/");
  const found = await client.graphql(IN_QUEUE, { owner, name, number }, inQueueSchema);
  if ("error" in found) throw byHand(found.error);
  const { id, isInMergeQueue } = found.data.repository.pullRequest;
  try {
    const answer = isInMergeQueue ? await client.graphql(DEQUEUE, { id }, dequeuedSchema) : undefined;
    if (answer && "error" in answer) throw byHand(answer.error);
  } finally {
    judge.forget();
  }
}
