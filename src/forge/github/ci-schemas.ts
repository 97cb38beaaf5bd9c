import { z } from "zod";
import type { CiResult } from "../../domain/rules/ci.ts";
import { text, time } from "./schemas.ts";

const progress = z.object({ id: z.number(), status: text, conclusion: text });
const optionalTime = time.optional().catch(undefined);
const app = z.object({ slug: text }).nullish();

export const ACTIONS_APP = "github-actions";

const CONCLUSIONS: Readonly<Record<string, CiResult>> = {
  success: "passed",
  neutral: "skipped",
  skipped: "skipped",
  cancelled: "cancelled",
  stale: "stale",
  action_required: "action_required",
  startup_failure: "startup_failure",
};

/** Check runs, suites, jobs and workflow runs share these words. A conclusion that we do not know is a failure. */
export function resultOf({ status, conclusion }: z.infer<typeof progress>): CiResult {
  if (status === "completed") return CONCLUSIONS[conclusion] ?? "failed";
  return status === "waiting" || status === "action_required" ? status : "running";
}

const check = progress.extend({
  name: z.string(),
  html_url: text,
  started_at: optionalTime,
  completed_at: optionalTime,
});

const checkRun = check.extend({
  app,
  check_suite: z.object({ id: z.number() }).nullish(),
  output: z.object({ title: text, summary: text, annotations_count: z.number().catch(0) }).nullish(),
});
export type CheckRun = z.infer<typeof checkRun>;
export const checkRuns = z.object({ check_runs: z.array(checkRun) }).transform((page) => page.check_runs);

/** A job has the id of its check run. */
const job = check.extend({ created_at: optionalTime, steps: z.array(z.unknown()).optional() });
export type Job = z.infer<typeof job>;
export const jobs = z.object({ jobs: z.array(job) }).transform((page) => page.jobs);

const suite = progress.extend({ app, created_at: optionalTime, updated_at: optionalTime });
export type Suite = z.infer<typeof suite>;
export const suites = z.object({ check_suites: z.array(suite) }).transform((page) => page.check_suites);

const run = progress.extend({
  name: text,
  path: text,
  event: text,
  html_url: text,
  check_suite_id: z.number().optional(),
  run_attempt: z.number().catch(1),
  run_started_at: optionalTime,
});
export type Run = z.infer<typeof run>;
export const runs = z.object({ workflow_runs: z.array(run) }).transform((page) => page.workflow_runs);

export const annotations = z.array(z.object({ annotation_level: text, message: text }));

export const pendingDeployments = z.array(
  z.object({ environment: z.object({ name: text }), reviewers: z.array(z.unknown()) }),
);

const status = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  target_url: text,
  description: text,
});
export type Status = z.infer<typeof status>;
export const statuses = z.object({ statuses: z.array(status) }).transform((page) => page.statuses);
