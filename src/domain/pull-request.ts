/**
 * Why a check will have no result until someone acts. `not_started`: it got no runner, or was cancelled before it could
 * fail. `broken_workflow`: its workflow could not be run. `approval`: the forge or an App asks for a person.
 */
export type Obstacle = "not_started" | "broken_workflow" | "approval";

export interface Check {
  /** Names this very run of the check: a rerun has another id. */
  id: string;
  name: string;
  /** Skipped and neutral results block nothing, and check nothing either. */
  state: "pending" | "passed" | "skipped" | "failed";
  url?: string;
  /** The workflow that it is a job of, or that it stands for as a whole. */
  workflow?: { name: string; path: string };
  startedAt?: number;
  /** Only on a pending check. */
  obstacle?: Obstacle;
  /** The forge's own words on why it has no result. */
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
}

interface Written {
  id: number;
  author: string;
  bot: boolean;
  body: string;
}

/** Submitted reviews and their inline comments, oldest first. */
export interface Reviews {
  reviews: readonly (Written & { state: "approved" | "changes" | "commented" | "dismissed"; commit: string })[];
  inline: readonly (Written & { path: string; line: number | undefined })[];
}
