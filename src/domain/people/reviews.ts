import type { Event, Verdict } from "../journal/events.ts";
import type { IssueState } from "../journal/state.ts";
import type { Reviews } from "../pull-request.ts";
import { eventsOf } from "../rules/outcome.ts";
import type { Settings } from "../settings.ts";
import { paragraphs } from "../text/format.ts";

/** People's requests for changes and inline comments that the journal has not seen. Each is passed on once. */
export function requestsIn({ reviews, inline }: Reviews, { work }: IssueState): Event[] {
  const requests = [
    ...reviews
      .filter((review) => review.state === "changes")
      .map(({ id, author, body }) => ({ key: `review-${id}`, author, text: `${author} requests changes. ${body}` })),
    ...inline.map(({ id, author, body, path, line }) => ({
      key: `inline-${id}`,
      author,
      text: `${author}, on ${path}${line === undefined ? "" : ` line ${line}`}: ${body}`,
    })),
  ];
  return requests
    .filter(({ key }) => !work.seenRequests.includes(key))
    .map((request) => ({ type: "requested", ...request }));
}

/** Where each person now stands, if that has changed. A review that only comments leaves them where they stood. */
export function verdictsIn({ reviews }: Reviews, { work }: IssueState): Event[] {
  const latest = new Map<string, Verdict>();
  for (const { author, state, commit } of reviews) {
    if (state === "dismissed") latest.delete(author);
    else if (state !== "commented") latest.set(author, { author, approves: state === "approved", commit });
  }
  const verdicts = [...latest.values()];
  return JSON.stringify(verdicts) === JSON.stringify(work.verdicts) ? [] : [{ type: "verdicts", verdicts }];
}

/** A trusted person whose approving review is of the very commit that the pipeline's review approved. */
export function approver({ work, pass }: IssueState): string | undefined {
  return work.verdicts.find(({ approves, commit }) => approves && commit === pass.approved?.commit)?.author;
}

/** What people's reviews do to an issue that is in review, or is waiting for approval to merge. */
export function reworkFor(state: IssueState, settings: Settings, now: number): Event[] {
  const { place, hold, work } = state;
  const awaitsApproval = hold?.cause === "merge_approval" || hold?.cause === "unchecked_approval";
  if (!state.open || (place !== "review" && !awaitsApproval)) return [];

  const by = work.requests.at(-1)?.author;
  if (by !== undefined) {
    const reason = `${by} asks for changes on the pull request.`;
    const feedback = paragraphs(...work.requests.map((request) => request.text));
    const passedOn: Event = { type: "requests_passed_on" };
    if (place === "review") {
      return [passedOn, ...eventsOf({ kind: "send_back", cycle: "review", reason, feedback }, state, settings, now)];
    }
    return [
      passedOn,
      { type: "feedback", cycle: "review", text: feedback },
      { type: "moved", to: "implement", by, reason },
    ];
  }

  const person = hold?.cause === "merge_approval" ? approver(state) : undefined;
  if (person === undefined) return [];
  // No response is recorded, so that the approval counts only for as long as the review stands.
  return [{ type: "moved", to: "review", by: person, reason: `${person} approved it.` }];
}
