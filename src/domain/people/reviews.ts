import type { Event, Verdict } from "../journal/events.ts";
import type { IssueState } from "../journal/state.ts";
import type { Reviews } from "../pull-request.ts";
import { eventsOf } from "../rules/outcome.ts";
import type { Settings } from "../settings.ts";
import { paragraphs } from "../text/format.ts";
import { holdRow } from "./holds.ts";

/** People's requests for changes and inline comments that the journal has not seen. Each is passed on once. */
export function requestsIn({ reviews, inline }: Reviews, { change }: IssueState): Event[] {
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
    .filter(({ key }) => !change.seenRequests.includes(key))
    .map((request) => ({ type: "requested", ...request }));
}

/** Each person's latest verdict, if any has changed. A review that only comments changes none. */
export function verdictsIn({ reviews }: Reviews, { change }: IssueState): Event[] {
  const latest = new Map<string, Verdict>();
  for (const { author, state, commit } of reviews) {
    if (state === "dismissed") latest.delete(author);
    else if (state !== "commented") latest.set(author, { author, approves: state === "approved", commit });
  }
  const verdicts = [...latest.values()];
  return JSON.stringify(verdicts) === JSON.stringify(change.verdicts) ? [] : [{ type: "verdicts", verdicts }];
}

/** A trusted person whose approving review is of the very commit that the pipeline's review approved. */
export function approver({ change, pass }: IssueState): string | undefined {
  return change.verdicts.find(({ approves, commit }) => approves && commit === pass.approved?.commit)?.author;
}

/** What people's reviews do to an issue that is in review, or is waiting for approval to merge. */
export function reworkFor(state: IssueState, settings: Settings, now: number): Event[] {
  const { place, stay, change } = state;
  if (!state.open || (place !== "review" && holdRow(state)?.steer !== "implement")) return [];

  const by = change.requests.at(-1)?.author;
  if (by !== undefined) {
    const reason = `${by} asks for changes on the pull request.`;
    const feedback = paragraphs(...change.requests.map((request) => request.text));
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

  // By the hold's key, since a restored journal has the hold without the review that led to it.
  const person = change.verdicts.find(
    ({ approves, commit }) => approves && `${stay.hold?.key}-`.startsWith(`merge-${commit}-`),
  )?.author;
  if (person === undefined) return [];
  // No response is recorded, so that the approval counts only for as long as the review stands.
  return [{ type: "moved", to: "review", by: person, reason: `${person} approved it.` }];
}
