import type { ForgeBlocker, Issue } from "../issue.ts";
import type { IssueState } from "../journal/state.ts";
import type { Summary } from "../journal/summary.ts";
import { blockersIn } from "../text/issue-numbers.ts";

/** `state` is known only where the forge's own dependencies name it. */
export type Blocker = Omit<ForgeBlocker, "state"> & Partial<ForgeBlocker>;

export function nameOf({ repo = "", number }: Blocker): string {
  return `${repo}#${number}`;
}

/** Those that the body or the forge names, each once. */
export function blockersOf({ body, blockedBy = [] }: Pick<Issue, "body" | "blockedBy">, repo?: string): Blocker[] {
  const all: Blocker[] = [...blockersIn(body, repo).map((number) => ({ number })), ...blockedBy];
  return [...new Map(all.map((blocker) => [nameOf(blocker), blocker])).values()];
}

/** The issue's blockers, but for those that a person has let it go on without. One that is done may yet be reopened. */
export function blockersInForce({ body, forge, change }: IssueState, repo?: string): Blocker[] {
  return blockersOf({ body, blockedBy: forge.blockers }, repo).filter(
    (one) => change.clearedBlockers[nameOf(one)] !== "waived",
  );
}

/** How a closed blocker ended, if its work was not done. `summary` is undefined if it was never in the pipeline. */
export function unfinishedEnding({ closedAs }: Issue, summary: Summary | undefined): string | undefined {
  if (summary?.stage === "merged") return undefined;
  if (closedAs === "not_planned") return "was closed as not planned";
  const isUnmerged = summary && (closedAs === undefined || summary.pullRequest !== null);
  return isUnmerged ? "was closed before its change merged" : undefined;
}
