import { expect, test } from "vitest";
import type { Event } from "../../../src/domain/journal/events.ts";
import { fold } from "../../../src/domain/journal/fold.ts";
import { summarise } from "../../../src/domain/journal/summary.ts";

const closed: Event = { type: "observed", cursor: 1, labels: [], open: false };

const summaryOf = (events: Event[]) =>
  summarise(fold(events.map((event, index) => ({ seq: index + 1, at: index + 1, event }))));
const isFinished = (...events: Event[]) => summaryOf(events).finishedAt !== null;

test.each(["error", "forge"] as const)(
  "a closed issue that waits on %s is unfinished until it has been read",
  (cause) => {
    const failed: Event = { type: "waiting", wait: { for: cause, detail: "No answer." } };
    expect(isFinished(closed)).toBe(true);
    expect(isFinished(closed, failed)).toBe(false);
    expect(isFinished(closed, failed, closed)).toBe(true);
    expect(isFinished(failed, closed)).toBe(true);
  },
);

test("an issue that waits for a sibling leaves its pull request slot to that one", () => {
  const holdsSlot = (...events: Event[]) => summaryOf(events).holdsPullRequest;
  const inReview: Event[] = [
    { type: "moved", to: "review", reason: "Done." },
    { type: "pull_request", number: 2, state: "open", head: "abc" },
  ];
  const waiting: Event = { type: "waiting", wait: { for: "dependency", detail: "#2 must merge first." } };
  expect([holdsSlot(...inReview), holdsSlot(...inReview, waiting)]).toEqual([true, false]);
});
