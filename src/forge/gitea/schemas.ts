import { z } from "zod";

// Only the fields that are used. Gitea sends an empty list as null, and the author of a deleted account too.

export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");
const time = z.iso.datetime({ offset: true }).transform((value) => Date.parse(value));

export const userSchema = z.object({ id: z.number(), login: z.string() });

/** System accounts, such as that of Actions, have negative ids. */
const author = userSchema
  .nullish()
  .transform((user) => ({ author: user?.login ?? "Ghost", bot: (user?.id ?? -1) < 0 }));

export const labelSchema = z.object({ id: z.number(), name: z.string() });

export const repositorySchema = z.object({
  default_branch: z.string(),
  clone_url: z.url({ protocol: /^https?$/ }),
  archived: z.boolean().default(false),
  has_issues: z.boolean().default(true),
  has_pull_requests: z.boolean().default(true),
  permissions: z.object({ push: z.boolean(), admin: z.boolean() }).optional(),
  allow_squash_merge: z.boolean().default(true),
  allow_merge_commits: z.boolean().default(true),
  allow_rebase: z.boolean().default(true),
});
export type GiteaRepository = z.infer<typeof repositorySchema>;

export const issueSchema = z.object({
  id: z.number(),
  number: z.number(),
  title: z.string(),
  body: text,
  user: author,
  state: z.enum(["open", "closed"]),
  labels: listOf(labelSchema),
  comments: z.number(),
  updated_at: time,
  pull_request: z.object({ merged: z.boolean().default(false) }).nullish(),
});
export type GiteaIssue = z.infer<typeof issueSchema>;

export const commentSchema = z.object({ id: z.number(), user: author, body: text, created_at: time, updated_at: time });
export const entrySchema = commentSchema.extend({ type: z.string(), label: labelSchema.nullish() });
export type GiteaEntry = z.infer<typeof entrySchema>;

export const assetSchema = z.object({
  id: z.number(),
  name: z.string(),
  size: z.number(),
  uuid: z.guid(),
  created_at: time,
});
export type GiteaAsset = z.infer<typeof assetSchema>;

/** `label` keeps the branch's name after the branch is deleted; `ref` does not. */
const side = z.object({ label: z.string(), sha: z.string(), repo_id: z.number() });
export const pullSchema = z.object({
  id: z.number(),
  number: z.number(),
  state: z.enum(["open", "closed"]),
  merged: z.boolean(),
  merge_commit_sha: text,
  title: z.string(),
  body: text,
  draft: z.boolean().default(false),
  head: side,
  base: side,
});
export type GiteaPull = z.infer<typeof pullSchema>;

export const branchSchema = z.object({
  commit: z.object({ id: z.string(), verification: z.object({ verified: z.boolean() }).nullish() }),
  protected: z.boolean().default(false),
  required_approvals: z.number().default(0),
  enable_status_check: z.boolean().default(false),
  status_check_contexts: listOf(z.string()),
  user_can_merge: z.boolean().default(true),
  /** Sent only to an admin. */
  effective_branch_protection_name: text,
});
export type GiteaBranch = z.infer<typeof branchSchema>;

export const reviewSchema = z.object({
  id: z.number(),
  user: author,
  body: text,
  state: z.string(),
  commit_id: text,
  submitted_at: time,
  official: z.boolean().default(false),
  dismissed: z.boolean().default(false),
  comments_count: z.number().default(0),
});

export const inlineSchema = commentSchema.extend({
  path: z.string(),
  position: z.number().default(0),
  original_position: z.number().default(0),
  diff_hunk: text,
});

export const statusSchema = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  target_url: text,
  description: text,
});
