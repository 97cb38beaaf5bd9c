import { z } from "zod";
import type { Protection } from "../../domain/pull-request.ts";
import { meetsRequirement } from "../../domain/rules/merge-readiness.ts";
import { MINUTE } from "../../http/retry.ts";
import { Memo } from "../memo.ts";
import { readChecks } from "./checks.ts";
import type { Client } from "./client.ts";
import { readReviews } from "./discussion.ts";
import type { Repository } from "./repository.ts";
import { type Rule, readRules, requiredChecks } from "./rules.ts";
import type { Pull } from "./schemas.ts";
import { demandsSignatures, explainUnsigned, findUnverified } from "./signatures.ts";

const STANDING = `query($owner: String!, $name: String!, $number: Int!, $threads: Boolean!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewDecision
      isMergeQueueEnabled
      isInMergeQueue
      reviewThreads(first: 100) @include(if: $threads) { totalCount nodes { isResolved } }
    }
  }
}`;
const standingSchema = z.object({
  reviewDecision: z.string().nullish(),
  isMergeQueueEnabled: z.boolean(),
  isInMergeQueue: z.boolean(),
  reviewThreads: z.object({ totalCount: z.number(), nodes: z.array(z.object({ isResolved: z.boolean() })) }).nullish(),
});
type Standing = z.infer<typeof standingSchema>;

type Verdict = Omit<Protection, "required">;

export interface Judgement {
  protection: Protection;
  /** The commit that the base is at. */
  tip: string;
  rules: readonly Rule[];
  queue: boolean;
}

const blocked = (reason: string): Verdict => ({ state: "blocked", reason });

/**
 * GitHub's `mergeable_state` is believed when it says no. Its yes may only mean that this token can bypass the rules,
 * so each rule is then checked here as well.
 */
export class Judge {
  readonly #client: Client;
  readonly #repository: Repository;
  readonly #standings: Memo<Standing | undefined>;
  readonly #demandsSignatures: Memo<boolean>;

  constructor(client: Client, repository: Repository) {
    this.#client = client;
    this.#repository = repository;
    this.#standings = new Memo(client.options.clock, MINUTE);
    this.#demandsSignatures = new Memo(client.options.clock, 60 * MINUTE);
  }

  /** Makes the next judgement ask afresh. */
  forget(): void {
    this.#standings.clear();
  }

  async judge(pull: Pull): Promise<Judgement> {
    const { tip, rules } = await readRules(this.#client, this.#repository, pull.base.ref);
    const required = requiredChecks(rules);
    const ruledQueue = rules.some((rule) => rule.queue);
    const mergeable = ["clean", "unstable", "has_hooks"].includes(pull.mergeable_state);
    const needsStanding = mergeable && rules.some((rule) => rule.classic || rule.codeOwners || rule.resolvedThreads);
    const standing = ruledQueue || needsStanding ? await this.#standing(pull) : undefined;
    const queue = ruledQueue || standing?.isMergeQueueEnabled === true;

    const verdict = async (): Promise<Verdict> => {
      if (standing?.isInMergeQueue) return { state: "queued" };
      if (pull.draft) return blocked("The pull request is a draft. Mark it ready for review.");
      if (pull.mergeable_state === "unknown") return { state: "unknown" };
      if (pull.mergeable_state === "dirty")
        return blocked("The branch conflicts with the base. Merge the base into it.");
      if (!queue && (await this.#isBehind(pull, rules, tip))) return { state: "behind" };
      const reason =
        (await this.#missingReviews(pull, rules, standing)) ??
        (await this.#missingChecks(pull, required)) ??
        (await this.#missingSignatures(pull, rules)) ??
        (mergeable || (queue && pull.mergeable_state === "behind")
          ? await unverifiable(pull, rules, standing)
          : `The rules of ${pull.base.ref} are not met, most often for want of an approving review. The pull request's page says which.`);
      return reason === undefined ? { state: "satisfied" } : blocked(reason);
    };
    const oneAtATime = (queue || rules.some((rule) => rule.upToDate)) && ({ oneAtATime: true } as const);
    return { protection: { required, ...(await verdict()), ...oneAtATime }, tip, rules, queue };
  }

  /** GraphQL has no conditional requests, so its answer is kept until the pull request changes, or for a minute. */
  async #standing(pull: Pull): Promise<Standing | undefined> {
    const { number, head, updated_at, mergeable_state } = pull;
    const reviews = (await readReviews(this.#client, number)).map(({ state }) => state);
    return this.#standings.get(JSON.stringify([number, head.sha, updated_at, mergeable_state, reviews]), async () => {
      const [owner, name] = this.#client.options.repo.split("/");
      const schema = z.object({ repository: z.object({ pullRequest: standingSchema }) });
      const answer = await this.#client.graphql(
        STANDING,
        { owner, name, number, threads: pull.review_comments > 0 },
        schema,
      );
      return "data" in answer ? answer.data.repository.pullRequest : undefined;
    });
  }

  async #isBehind(pull: Pull, rules: readonly Rule[], tip: string): Promise<boolean> {
    if (pull.mergeable_state === "behind") return true;
    if (!rules.some((rule) => rule.upToDate)) return false;
    const path = `${this.#client.root}/compare/${tip}...${pull.head.sha}?per_page=1`;
    return (await this.#client.get(path, z.object({ behind_by: z.number() }))).behind_by > 0;
  }

  async #missingReviews(pull: Pull, rules: readonly Rule[], known: Standing | undefined): Promise<string | undefined> {
    let standing = known;
    for (const { approvals = 0, freshApprovals, bypassable } of rules) {
      if (approvals === 0) continue;
      const decisive = (await readReviews(this.#client, pull.number)).filter(({ state }) => state !== "commented");
      // Only GitHub knows whether an App may write. It holds this token to the rule, or else must say that it is met.
      const needsDecision = decisive.some(({ bot }) => bot) && (await bypassable());
      if (needsDecision) standing ??= await this.#standing(pull);
      const appsCount = !needsDecision || standing?.reviewDecision === "APPROVED";
      let given = 0;
      for (const { author, bot, state, commit } of new Map(decisive.map((each) => [each.author, each])).values()) {
        const counts = bot ? appsCount && state === "approved" : await this.#repository.canWrite(author);
        if (state === "dismissed" || !counts) continue;
        if (state === "changes")
          return `${author} has asked for changes, and must approve or have that review dismissed.`;
        if (!freshApprovals || commit === pull.head.sha) given++;
      }
      if (given < approvals) {
        return `${pull.base.ref} requires approving reviews from people with write access: ${given} of ${approvals} given.`;
      }
    }
    const decision = standing?.reviewDecision;
    if (decision && decision !== "APPROVED")
      return `${pull.base.ref} requires an approving review that is still missing.`;
    const open = standing?.reviewThreads?.nodes.some(({ isResolved }) => !isResolved);
    return open && rules.some((rule) => rule.resolvedThreads) ? "Resolve the pull request's conversations." : undefined;
  }

  /** Unless GitHub says no, it is asked only where this token might be let past the rule. */
  async #missingSignatures(pull: Pull, rules: readonly Rule[]): Promise<string | undefined> {
    const base = pull.base.ref;
    const known = rules.filter((rule) => rule.signatures);
    const kinds = JSON.stringify([base, known.length, rules.some((rule) => rule.hidden)]);
    const inDoubt =
      pull.mergeable_state === "blocked"
        ? await this.#demandsSignatures.get(kinds, () => demandsSignatures(this.#client, base, rules))
        : (await Promise.all(known.map((rule) => rule.bypassable()))).includes(true);
    const why = inDoubt ? await findUnverified(this.#client, pull.number) : undefined;
    return why && explainUnsigned(base, why);
  }

  async #missingChecks(pull: Pull, required: readonly string[]): Promise<string | undefined> {
    if (required.length === 0) return undefined;
    const checks = await readChecks(this.#client, pull.head.sha, required);
    const missing = required.filter((name) => {
      const named = checks.filter((check) => check.name === name);
      return named.length === 0 || !named.every(meetsRequirement);
    });
    return missing.length > 0 ? `These required checks must pass first: ${missing.join(", ")}.` : undefined;
  }
}

/** A rule that cannot be checked here is left to GitHub, but only where GitHub will hold this token to it. */
async function unverifiable(
  pull: Pull,
  rules: readonly Rule[],
  standing: Standing | undefined,
): Promise<string | undefined> {
  const threads = standing?.reviewThreads;
  const threadsKnown = pull.review_comments === 0 || (threads && threads.nodes.length === threads.totalCount);
  for (const rule of rules) {
    const doubt =
      rule.opaque ??
      (rule.hidden && !standing ? "required reviews" : undefined) ??
      (rule.codeOwners && !standing?.reviewDecision ? "code owners' review" : undefined) ??
      (rule.resolvedThreads && !threadsKnown ? "resolved conversations" : undefined);
    if (doubt && (await rule.bypassable())) {
      return (
        `This token may be able to bypass a rule of ${pull.base.ref} that cannot be checked from outside (${doubt}). ` +
        "Merge by hand, or give HydraFlow an account that cannot bypass the rules."
      );
    }
  }
  return undefined;
}
