import type { PullRequestDetails } from "../issue.ts";
import type { Event } from "../journal/events.ts";
import type { IssueState, OpenRemark } from "../journal/state.ts";
import type { Verdict } from "../journal/values.ts";
import type { Review } from "../pull-request.ts";
import { eventsOf } from "../rules/outcome.ts";
import type { Settings } from "../settings.ts";
import { isUnderReview } from "./holds.ts";

/**
 * Each person's latest verdict, if any has changed. A review that only comments changes none. An approval counts
 * only for the present base and, on an adopted pull request, only if it came after the label, at `joinedAt`.
 */
export function verdictsIn(reviews: readonly Review[], { change, adopted }: IssueState, joinedAt: number): Event[] {
  const since = Math.max(adopted ? joinedAt : -1, change.retargetedAt ?? -1);
  const latest = new Map<string, Verdict>();
  for (const { author, state, commit, at } of reviews) {
    if (state === "dismissed" || (state === "approved" && at <= since)) latest.delete(author);
    else if (state !== "commented") latest.set(author, { author, approves: state === "approved", commit });
  }
  const verdicts = [...latest.values()];
  return JSON.stringify(verdicts) === JSON.stringify(change.verdicts) ? [] : [{ type: "verdicts", verdicts }];
}

/** A trusted person whose approving review is of the very commit that the pipeline's review approved. */
export function approver({ change, pass }: IssueState): string | undefined {
  return change.verdicts.find(({ approves, commit }) => approves && commit === pass.approved?.commit)?.author;
}

/** The last person among the authors. Rework that only bots ask for is a round of a bounded loop. */
export function personBehind(remarks: readonly OpenRemark[]): string | undefined {
  return remarks.findLast(({ bot }) => !bot)?.author;
}

/** What people's reviews and pushes do to an issue that is in review, or is waiting for approval to merge. */
export function reviewMoves(state: IssueState, pull: PullRequestDetails, settings: Settings, now: number): Event[] {
  const { place, stay, change, branchHeads } = state;
  if (!state.open || !isUnderReview(state)) return [];

  const requests = change.remarks.filter(({ asksChanges }) => asksChanges);
  if (requests.length > 0) {
    const authors = [...new Set(requests.map(({ author }) => author))];
    const reason = `${authors.join(" and ")} asked for changes on the pull request.`;
    const outcome = {
      kind: "send_back",
      cycle: "review",
      reason,
      feedback: reason,
      by: personBehind(requests),
    } as const;
    return eventsOf(outcome, state, settings, now);
  }
  if (place === "review") return [];

  // Nobody should be left to approve what is no longer there. A read that lags shows a head that is known.
  if (pull.head !== change.pullRequest?.head && !branchHeads.includes(pull.head)) {
    return [{ type: "moved", to: "review", reason: `Someone pushed ${pull.head.slice(0, 7)} to the pull request.` }];
  }

  // By the hold's key, since a restored journal has the hold without the review that led to it.
  const person = change.verdicts.find(
    ({ approves, commit }) => approves && `${stay.hold?.key}-`.startsWith(`merge-${commit}-`),
  )?.author;
  if (person === undefined) return [];
  // No response is recorded, so that the approval counts only for as long as the review stands.
  return [{ type: "moved", to: "review", by: person, reason: `${person} approved it.` }];
}
