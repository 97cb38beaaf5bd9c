import type { Comment } from "./issue.ts";

/** Why a check will have no result until someone acts. */
export type Obstacle =
  /** The forge says that it gave the job no runner, as for unpaid minutes. */
  | "no_runner"
  /** It did not start for another or an unknown reason, or was cancelled. */
  | "not_started"
  | "broken_workflow"
  /** The forge or an App asks for a person. */
  | "approval"
  /** The facts cannot tell whether it should hold the merge. */
  | "doubt";

export interface Check {
  /** Names this very run of the check: a rerun has another id. */
  id: string;
  name: string;
  /** Skipped and neutral results block nothing, and check nothing either. */
  state: "pending" | "passed" | "skipped" | "failed";
  url?: string;
  /** The workflow that it is a job of, or that it stands for as a whole. */
  workflow?: { name: string; path: string };
  /** It stands for a run of that workflow, and has the workflow's name. */
  isRun?: true;
  startedAt?: number;
  /** Only on a pending check. */
  obstacle?: Obstacle;
  /** Why it has no result or was stopped, in the forge's own words if it has any. */
  reason?: string;
  /** It stands for all the checks that these credentials cannot read, and is pending unless the forge says that they pass. */
  unreadable?: true;
}

export interface Protection {
  /** The names of the checks that must pass. */
  required: readonly string[];
  /**
   * `behind`: the branch must first take in the base. `blocked`: a rule is unmet, or it is a draft.
   * `unknown`: the forge is still working it out. `queued`: it is in the merge queue.
   */
  state: "satisfied" | "behind" | "blocked" | "unknown" | "queued";
  /** For `blocked`: what is missing, in a sentence that a person can act on. */
  reason?: string;
  /** The forge has a merge queue or demands an up-to-date branch, so changes cannot share a check of ours. */
  oneAtATime?: true;
}

export interface Review extends Comment {
  state: "approved" | "changes" | "commented" | "dismissed";
  commit: string;
}

export interface LineComment extends Comment {
  path: string;
  /** Undefined on a removed line, or on the file as a whole. */
  line: number | undefined;
  /** The part of the diff that ends with the line. */
  hunk: string;
  /** The same for all the comments of one thread. Only the forge knows what it means. */
  thread: string;
  /** The id of the review that it belongs to. */
  review: number | undefined;
}

/** All that has been submitted on a pull request, oldest first. Each list has its own sequence of ids. */
export interface Discussion {
  /** Their ids are drawn from the same sequence as those of comments on issues. */
  comments: readonly Comment[];
  reviews: readonly Review[];
  inline: readonly LineComment[];
}
