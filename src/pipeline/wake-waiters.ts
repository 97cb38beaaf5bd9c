import type { IssueState } from "../domain/journal/state.ts";
import { summarise } from "../domain/journal/summary.ts";
import type { Pipeline } from "./pipeline.ts";

/** Wakes the other issues that were waiting for what has just happened to this one. */
export async function wakeWaiters(
  { store, repo, wake }: Pipeline,
  before: IssueState,
  after: IssueState,
): Promise<void> {
  const endChanged = before.open !== after.open || (before.place === "merged") !== (after.place === "merged");
  // Not only on a change: the job that journalled the end may have failed before it came this far.
  if (after.parent && (endChanged || after.finishedAt !== undefined)) wake(after.parent.number);
  // A parent that has learned something of one child may have freed another.
  if (after.epic && (before.epic !== after.epic || before.place !== after.place)) {
    for (const { number, state } of after.epic.children) if (number !== undefined && state === "open") wake(number);
  }
  if (summarise(before).holdsPullRequest && !summarise(after).holdsPullRequest) {
    // Two, in case the first is already on its way to a slot that another issue has just freed.
    for (const number of await store.journals.waitingFor(repo, "pull_request_slot", 2)) wake(number);
  }
}
