import { z } from "zod";
import { UserError } from "../../domain/errors.ts";
import type { Protection } from "../../domain/pull-request.ts";
import { meetsRequirement } from "../../domain/rules/merge-readiness.ts";
import type { MergeMethod } from "../../domain/settings.ts";
import type { MergeRequest, MergeResult } from "../../ports/forge.ts";
import { explainBlocked } from "./blockers.ts";
import { requiredNames } from "./check-patterns.ts";
import { readChecks } from "./checks.ts";
import { type Client, complaintOf, failureOf } from "./client.ts";
import { findBranch, readPull, readRule } from "./pull-requests.ts";
import {
  type GiteaBranch,
  type GiteaPull,
  type GiteaRepository,
  listOf,
  repositorySchema,
  reviewSchema,
} from "./schemas.ts";
import { explainUnsigned } from "./signatures.ts";

/** After a push, Gitea refuses to merge until it has looked for conflicts. */
const SETTLING_WAITS_MS = [500, 1000, 2000, 4000, 8000];

const comparisonSchema = z.object({ total_commits: z.number() });

interface Merging {
  readProtection(pullRequest: number): Promise<Protection>;
  merge(request: MergeRequest): Promise<MergeResult>;
}

/** In order of preference. */
export function allowedMethods(repository: GiteaRepository): MergeMethod[] {
  const allowed = {
    squash: repository.allow_squash_merge,
    merge: repository.allow_merge_commits,
    rebase: repository.allow_rebase,
  };
  return (["squash", "merge", "rebase"] as const).filter((method) => allowed[method]);
}

async function obstacle(client: Client, pull: GiteaPull, base: GiteaBranch | undefined): Promise<string | undefined> {
  if (pull.draft) return "The pull request is a draft. Take the WIP prefix off its title.";
  if (!base?.protected) return undefined;
  if (!base.user_can_merge) return `This account may not merge into ${pull.base.label}. Allow it, or merge by hand.`;
  if (base.required_approvals === 0) return undefined;
  const reviews = await client.list(`/pulls/${pull.number}/reviews`, listOf(reviewSchema));
  const given = reviews.filter(
    ({ state, official, dismissed }) => state === "APPROVED" && official && !dismissed,
  ).length;
  if (given >= base.required_approvals) return undefined;
  return `The pull request has ${given} of the ${base.required_approvals} approving reviews that it needs.`;
}

export function createMerging(client: Client): Merging {
  // Only an admin may read whether a branch must be up to date. Others learn it from a refused merge.
  const refusedAsBehind = new Map<number, string>();
  const strictBases = new Set<string>();

  /** Whether the base demands an up-to-date branch, and whether this one then is not. */
  async function readLag(
    pull: GiteaPull,
    base: GiteaBranch | undefined,
  ): Promise<{ strict: boolean; behind: boolean }> {
    if (!base?.protected) return { strict: false, behind: false };
    const rule = (await readRule(client, base))?.block_on_outdated_branch;
    const strict = rule ?? strictBases.has(pull.base.label);
    if (!(rule ?? refusedAsBehind.get(pull.number) === pull.head.sha)) return { strict, behind: false };
    const { total_commits } = await client.get(`/compare/${pull.head.sha}...${base.commit.id}`, comparisonSchema);
    return { strict, behind: total_commits > 0 };
  }

  async function readProtection(number: number): Promise<Protection> {
    const pull = await readPull(client, number);
    const base = await findBranch(client, pull.base.label);
    const patterns = base?.enable_status_check ? base.status_check_contexts : [];
    const checks = patterns.length > 0 ? await readChecks(client, pull.head.sha) : [];
    const required = requiredNames(
      patterns,
      checks.map(({ name }) => name),
    );
    const { strict, behind } = await readLag(pull, base);
    const rules = { required, ...(strict && ({ oneAtATime: true } as const)) };
    if (behind) return { ...rules, state: "behind" };
    const met = checks.filter(meetsRequirement).map(({ name }) => name);
    const unmet = required.filter((name) => !met.includes(name));
    const reason =
      (await obstacle(client, pull, base)) ??
      (unmet.length > 0 ? `These required checks have not passed: ${unmet.join(", ")}.` : undefined);
    return reason === undefined ? { ...rules, state: "satisfied" } : { ...rules, state: "blocked", reason };
  }

  /** `settling` means that nothing was merged, so asking again is safe. */
  async function attempt(request: MergeRequest, method: MergeMethod): Promise<MergeResult | "settling"> {
    const { pullRequest, head } = request;
    const pull = await readPull(client, pullRequest);
    if (pull.merged) return { kind: "merged" };
    if (pull.state === "closed") return { kind: "refused", reason: "The pull request is closed. Reopen it." };
    const base = request.baseBranch;
    if (pull.base.label !== base) {
      return {
        kind: "refused",
        reason: `The pull request targets ${pull.base.label}. Change its base back to ${base}.`,
      };
    }
    if (pull.head.sha !== head || pull.base.sha !== request.base) return { kind: "moved" };
    if (client.options.clock.now() > request.deadline) return { kind: "moved" };

    // Without `force_merge`, Gitea holds an admin to every rule.
    const reply = await client.send("POST", `/pulls/${pullRequest}/merge`, {
      Do: method,
      head_commit_id: head,
      MergeTitleField: request.title,
      MergeMessageField: request.message,
      // Whatever the repository's default, since the branch may be somebody else's.
      delete_branch_after_merge: false,
    });
    if (reply.ok) {
      // Gitea's own answer has no body, so nothing in it tells it from a proxy's.
      if ((await readPull(client, pullRequest)).merged) return { kind: "merged" };
      throw new UserError(
        `${reply.request} was answered ${reply.status}, yet nothing is merged. A proxy may have answered in Gitea's place.`,
      );
    }
    // An open dependency gets a 500 with no message.
    const blocked = reply.status === 500 && (await explainBlocked(client, pullRequest));
    if (blocked) return { kind: "refused", reason: blocked };
    if (reply.status !== 405 && reply.status !== 409) throw failureOf(reply);
    const complaint = complaintOf(reply);
    if (/out of date/i.test(complaint)) return { kind: "moved" };
    if (/try again later/i.test(complaint)) return "settling";
    if (/behind the base/i.test(complaint)) {
      refusedAsBehind.set(pullRequest, head);
      strictBases.add(base);
      // For a moment after the base was merged in, Gitea still counts the branch as behind.
      return (await readLag(pull, await findBranch(client, base))).behind ? { kind: "moved" } : "settling";
    }
    if ((await readPull(client, pullRequest)).merged) return { kind: "merged" };
    return {
      kind: "refused",
      reason:
        explainUnsigned(complaint, base) ??
        `Gitea refused the merge: ${complaint}. The pull request's page says what it needs.`,
    };
  }

  async function merge(request: MergeRequest): Promise<MergeResult> {
    const allowed = allowedMethods(await client.get("", repositorySchema));
    const method = request.method ?? allowed[0] ?? "squash";
    if (!allowed.includes(method) && !(await readPull(client, request.pullRequest)).merged) {
      return { kind: "refused", reason: `The repository does not allow ${method}. Allow it, or change merge_method.` };
    }
    for (const ms of [...SETTLING_WAITS_MS, 0]) {
      const result = await attempt(request, method);
      if (result !== "settling") return result;
      await client.wait(ms);
    }
    return {
      kind: "refused",
      reason: "Gitea sees a conflict, or is still looking for one. See the pull request's page.",
    };
  }

  return { readProtection, merge };
}
