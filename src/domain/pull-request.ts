export interface Check {
  /** Names this very run of the check: a rerun has another id. */
  id: string;
  name: string;
  /** Skipped and neutral results block nothing, and check nothing either. */
  state: "pending" | "passed" | "skipped" | "failed";
  url?: string;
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
