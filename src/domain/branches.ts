/** The names of the two branches of a change. */
export interface Branches {
  /** The branch to merge into. */
  base: string;
  /** The branch that holds the change. */
  head: string;
}

/** How the name of every branch that the pipeline creates begins. */
export const BRANCH_PREFIX = "hydraflow/issue-";

/** The branches that an issue gets unless its journal names others. */
export function defaultBranches(issue: number, base: string): Branches {
  return { base, head: `${BRANCH_PREFIX}${issue}` };
}
