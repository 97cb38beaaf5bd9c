import type { Repository } from "./repository.ts";

export type Role = "admin" | "write" | "triage" | "read" | "none";
export type MergeMethod = "merge" | "squash" | "rebase";
export type Conclusion = "success" | "failure" | "neutral" | "cancelled" | "skipped" | "timed_out" | "action_required";
/** A `status`, or else the `conclusion` of what has completed. */
export type Progress = "queued" | "in_progress" | "waiting" | Conclusion | "stale";

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
}

export interface Comment {
  id: number;
  author: string;
  body: string;
  created: string;
  updated: string;
}

export interface IssueEvent {
  id: number;
  event: string;
  actor: string;
  created: string;
  details: object;
}

export interface Review {
  id: number;
  author: string;
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED";
  body: string;
  commit: string;
  created: string;
  inline: (Comment & { path: string; line: number; replyTo?: number })[];
}

export interface Issue {
  id: number;
  number: number;
  author: string;
  title: string;
  body: string;
  state: "open" | "closed";
  stateReason: string | null;
  labels: Label[];
  comments: Comment[];
  events: IssueEvent[];
  blockedBy: { repo: Repository; issue: Issue }[];
  created: string;
  updated: string;
  closed: string | null;
  /** Of the body. A new title is a `renamed` event. */
  lastEdit?: { at: string; by: string };
  pull?: Pull;
}

export interface Pull {
  branch: string;
  base: string;
  head: string;
  baseCommit: string;
  draft: boolean;
  reviews: Review[];
  requestedReviewers?: string[];
  fromFork?: boolean;
  /** The head and base for which `mergeable` has been worked out. */
  computedFor?: string;
  queuedBy?: string;
  merged?: { at: string; by: string; commit: string; method: MergeMethod; bypassed: boolean };
}
export type PullIssue = Issue & { pull: Pull };

/** Another App has one suite on a commit. GitHub Actions has one for each workflow run. */
export interface Suite {
  id: number;
  commit: string;
  app: string;
  created: string;
  updated: string;
}

export interface WorkflowRun {
  id: number;
  suite: Suite;
  name: string;
  path: string;
  event: string;
  attempt: number;
  /** Of this attempt. */
  started: string;
  /** The jobs that it will have. One has no check run until it is scheduled. */
  jobs: string[];
  /** Unset, it follows from the jobs. */
  state?: Progress | "startup_failure";
  /** What a `waiting` job waits for. Without reviewers, that is a timer. */
  environment?: { name: string; reviewers: string[] };
}

export interface CheckRun {
  id: number;
  suite: Suite;
  /** Set for a job, which has a log and can be run again. */
  run?: WorkflowRun;
  commit: string;
  name: string;
  state: Progress;
  log: string;
  summary: string | null;
  /** The annotation of a job that got no runner. It has no steps and no log. */
  notStarted?: string;
  /** The annotation of a job that started and was stopped. */
  stopped?: string;
  attempt: number;
  started: string;
}

export interface Status {
  id: number;
  commit: string;
  context: string;
  state: "pending" | "success" | "failure" | "error";
  created: string;
}

export interface Rules {
  checks?: string[];
  approvals?: number;
  upToDate?: boolean;
  /** Every commit must be among the repository's `verified`. */
  signatures?: boolean;
  /** Refuses a direct merge. */
  mergeQueue?: boolean;
  /** Without it, an admin's merge goes through whatever the other rules say. */
  enforceAdmins?: boolean;
}

/** An answer other than success. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly errors?: object[],
  ) {
    super(message);
  }
}

export function found<T>(value: T | undefined, message = "Not Found"): T {
  if (value === undefined) throw new Refusal(404, message);
  return value;
}

export const invalid = (resource: string, code: string, more: object) =>
  new Refusal(422, "Validation Failed", [{ resource, code, ...more }]);

/** GitHub's times have whole seconds. */
export const timestamp = (time: number) => new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
