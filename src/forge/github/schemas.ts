import { z } from "zod";
import { timesOf } from "../comment-times.ts";

/** Only the fields that we use. Those that GitHub may leave out have a default. */
export const time = z.string().transform(Date.parse).pipe(z.number());
export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");

/** A deleted account is null, or the user `ghost`. */
export const user = z
  .object({ login: z.string(), type: z.string().optional() })
  .catch({ login: "ghost" })
  .transform(({ login, type }) => ({ login, bot: type === "Bot" || login.endsWith("[bot]") }));

export const label = z.object({ name: z.string(), color: text, description: text });
export type Label = z.infer<typeof label>;

export const issue = z.object({
  number: z.number(),
  title: z.string(),
  body: text,
  state: z.enum(["open", "closed"]),
  user,
  labels: z.array(z.preprocess((value) => (typeof value === "string" ? { name: value } : value), label)),
  comments: z.number(),
  updated_at: time,
  repository_url: z.string(),
  state_reason: text,
  pull_request: z.object({ merged_at: text }).nullish(),
  /** `blocked_by` counts the open ones. */
  issue_dependencies_summary: z
    .object({ blocked_by: z.number(), total_blocked_by: z.number() })
    .optional()
    .catch(undefined),
});
export type RawIssue = z.infer<typeof issue>;

export const comment = z
  .object({ id: z.number(), user, body: text, created_at: time, updated_at: time })
  .transform(({ id, user, body, ...times }) => ({ id, author: user.login, bot: user.bot, body, ...timesOf(times) }));

export const listedPull = z.object({
  number: z.number(),
  state: z.enum(["open", "closed"]),
  merged_at: z.string().nullish(),
  head: z.object({ ref: z.string(), sha: z.string() }),
});

export const pull = listedPull.extend({
  node_id: z.string(),
  title: z.string(),
  body: text,
  /** A fork that has been deleted is null. */
  head: listedPull.shape.head.extend({ repo: z.object({ id: z.number() }).nullish() }),
  base: z.object({ ref: z.string(), repo: z.object({ id: z.number() }) }),
  draft: z.boolean().catch(false),
  merge_commit_sha: z.string().nullish(),
  mergeable_state: z.string().catch("unknown"),
  comments: z.number(),
  review_comments: z.number(),
  updated_at: time,
});
export type Pull = z.infer<typeof pull>;

export const repository = z.object({
  full_name: z.string(),
  default_branch: z.string(),
  clone_url: z.string(),
  private: z.boolean().catch(true),
  archived: z.boolean().catch(false),
  has_issues: z.boolean().catch(true),
  permissions: z.object({ admin: z.boolean(), push: z.boolean() }).optional(),
  allow_squash_merge: z.boolean().catch(true),
  allow_merge_commit: z.boolean().catch(true),
  allow_rebase_merge: z.boolean().catch(true),
});
export type RawRepository = z.infer<typeof repository>;
