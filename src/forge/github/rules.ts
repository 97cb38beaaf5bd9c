import { z } from "zod";
import { refPath } from "../ref-path.ts";
import { type Client, firstPage, PAGE_SIZE } from "./client.ts";
import type { Repository } from "./repository.ts";

/** One source of rules for a branch: its classic protection, or one rule of a ruleset. */
export interface Rule {
  checks?: readonly string[];
  upToDate?: boolean;
  approvals?: number;
  /** Only approvals of the head commit count. */
  freshApprovals?: boolean;
  codeOwners?: boolean;
  resolvedThreads?: boolean;
  methods?: readonly string[] | undefined;
  queue?: boolean;
  /** Every commit needs a signature that GitHub can verify. */
  signatures?: boolean;
  /** Classic protection can also require a merge queue, which only GraphQL shows. */
  classic?: boolean;
  /** The token may not read what it says of reviews and signatures. */
  hidden?: boolean;
  /** Names a requirement that only GitHub can judge. */
  opaque?: string | undefined;
  /** Whether GitHub might let this token past it. */
  bypassable(): Promise<boolean>;
}

// What is left out is off. What is there in another shape is an error, since "no rule" would let a merge through.
const orElse = <T>(schema: z.ZodType<T>, absent: T): z.ZodType<T> =>
  schema.nullish().transform((value) => value ?? absent);
const flag = orElse(z.boolean(), false);
const count = orElse(z.number(), 0);
const enabled = orElse(z.object({ enabled: flag }), { enabled: false });
const contexts = orElse(z.array(z.object({ context: z.string() }).transform(({ context }) => context)), []);
const statusChecks = z
  .object({
    contexts: orElse(z.array(z.string()), []),
    checks: contexts,
    strict: flag,
    enforcement_level: z.unknown().optional(),
  })
  .nullish();

const branchSchema = z.object({
  commit: z.object({ sha: z.string() }),
  protected: z.boolean(),
  protection: z.object({ enabled: z.boolean().optional(), required_status_checks: statusChecks }).optional(),
});

const classicSchema = z.object({
  // Always sent, unlike the others. Without it any object would pass for protection with no rules.
  enforce_admins: z.object({}),
  required_status_checks: statusChecks,
  required_pull_request_reviews: z
    .object({
      required_approving_review_count: count,
      require_code_owner_reviews: flag,
      require_last_push_approval: flag,
    })
    .nullish(),
  required_conversation_resolution: enabled,
  required_signatures: enabled,
  lock_branch: enabled,
});

const rulesetRules = z.array(
  z.object({
    type: z.string(),
    ruleset_id: z.number().optional(),
    parameters: z
      .object({
        required_status_checks: contexts,
        strict_required_status_checks_policy: flag,
        required_approving_review_count: count,
        require_code_owner_review: flag,
        require_last_push_approval: flag,
        required_review_thread_resolution: flag,
        required_reviewers: orElse(z.array(z.unknown()), []),
        allowed_merge_methods: z.array(z.string()).optional(),
      })
      .optional(),
  }),
);

/**
 * Rules that have no bearing on a merge. Any other that is not understood is opaque, as are those on a commit's message
 * and addresses, which the commit that a merge makes has to meet.
 */
const HARMLESS = [
  // Of refs and their names.
  ...["creation", "deletion", "non_fast_forward", "branch_name_pattern", "tag_name_pattern"],
  // Of files, which are judged when they are pushed to any branch.
  ...["file_path_restriction", "file_extension_restriction", "max_file_path_length", "max_file_size"],
  // It asks for a review, and does not wait for it.
  "copilot_code_review",
];

/** GitHub signs the commit that a squash or a merge makes, but not those that it rebases. */
const SIGNED = { signatures: true, methods: ["squash", "merge"] };

export async function readRules(
  client: Client,
  repository: Repository,
  branch: string,
): Promise<{ tip: string; rules: Rule[] }> {
  const [seen, fromRulesets] = await Promise.all([
    client.get(`${client.root}/branches/${refPath(branch)}`, branchSchema),
    readRulesets(client, branch),
  ]);
  const classic = seen.protected && seen.protection?.enabled !== false;
  const rules = classic ? [await readClassic(client, repository, branch, seen), ...fromRulesets] : fromRulesets;
  return { tip: seen.commit.sha, rules };
}

export function requiredChecks(rules: readonly Rule[]): string[] {
  return [...new Set(rules.flatMap((rule) => rule.checks ?? []))];
}

async function readClassic(
  client: Client,
  repository: Repository,
  branch: string,
  seen: z.infer<typeof branchSchema>,
): Promise<Rule> {
  const admin = (await repository.details()).permissions?.admin === true;
  const mayRead = admin || (await repository.account()).kind === "app";
  const path = `${client.root}/branches/${refPath(branch)}/protection`;
  const whole = mayRead ? await client.optional(path, classicSchema) : undefined;
  const checks = whole?.required_status_checks ?? seen.protection?.required_status_checks;
  const reviews = whole?.required_pull_request_reviews;
  return {
    classic: true,
    hidden: !whole,
    checks: checks && checks.enforcement_level !== "off" ? [...checks.contexts, ...checks.checks] : [],
    // An admin who cannot read whether the branch must be up to date has to assume it.
    upToDate: whole ? checks?.strict === true : admin && (checks?.contexts.length ?? 0) > 0,
    approvals: Math.max(reviews?.required_approving_review_count ?? 0, reviews?.require_last_push_approval ? 1 : 0),
    freshApprovals: reviews?.require_last_push_approval === true,
    codeOwners: reviews?.require_code_owner_reviews === true,
    resolvedThreads: whole ? whole.required_conversation_resolution.enabled : admin,
    ...(whole?.required_signatures.enabled && SIGNED),
    opaque: whole?.lock_branch.enabled ? "lock_branch" : undefined,
    bypassable: async () => admin,
  };
}

async function readRulesets(client: Client, branch: string): Promise<Rule[]> {
  // Older servers, and private repositories on the free plan, have no rulesets and refuse the question.
  const path = `${client.root}/rules/branches/${refPath(branch)}`;
  const first = (await client.optional(firstPage(path), rulesetRules)) ?? [];
  const all = first.length < PAGE_SIZE ? first : await client.list(path, rulesetRules);

  return all.flatMap(({ type, ruleset_id, parameters: set }): Rule[] => {
    async function bypassable(): Promise<boolean> {
      const schema = z.object({ id: z.number(), current_user_can_bypass: z.string().optional() });
      const ruleset = await client.optional(`${client.root}/rulesets/${ruleset_id}`, schema);
      return ruleset?.current_user_can_bypass !== "never";
    }
    if (HARMLESS.includes(type)) return [];
    if (type === "merge_queue") return [{ bypassable, queue: true }];
    if (type === "required_signatures") return [{ bypassable, ...SIGNED }];
    if (type === "required_linear_history") return [{ bypassable, methods: ["squash", "rebase"] }];
    if (type === "required_status_checks" && set) {
      return [{ bypassable, checks: set.required_status_checks, upToDate: set.strict_required_status_checks_policy }];
    }
    if (type !== "pull_request" || !set) return [{ bypassable, opaque: type }];
    return [
      {
        bypassable,
        approvals: Math.max(set.required_approving_review_count, set.require_last_push_approval ? 1 : 0),
        freshApprovals: set.require_last_push_approval,
        codeOwners: set.require_code_owner_review,
        resolvedThreads: set.required_review_thread_resolution,
        methods: set.allowed_merge_methods,
        opaque: set.required_reviewers.length > 0 ? "required_reviewers" : undefined,
      },
    ];
  });
}
