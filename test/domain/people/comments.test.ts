import { expect, test } from "vitest";
import { fold } from "../../../src/domain/journal/fold.ts";
import { applyComments } from "../../../src/domain/people/comments.ts";

const entries = (events) => events.map((event, index) => ({ seq: index + 1, at: 1, event }));
const implementing = fold(entries([{ type: "moved", to: "implement", reason: "", by: "maintainer" }]));

function after(bodies: string[], before = implementing) {
  const remarks = bodies.map((body, index) => ({ id: index + 1, author: "maintainer", body, early: false }));
  const events = applyComments(before, remarks);
  const state = fold(entries(events), before);
  const replies = events.filter((event) => event.type === "notice" && event.aside).length;
  return { state, summary: [state.place, state.paused ? "paused" : "going", replies] };
}

test.each([
  [
    ["/steer Be brief", "/abort"],
    ["hitl", "going", 0],
  ],
  [
    ["/redo plan", "/abort"],
    ["hitl", "going", 1],
  ],
  [
    ["/pause", "/abort"],
    ["hitl", "paused", 0],
  ],
  [
    ["/abort", "/redo plan"],
    ["plan", "going", 0],
  ],
  [
    ["/abort", "/resume"],
    ["implement", "going", 0],
  ],
  [
    ["/redo plan", "/pause"],
    ["plan", "paused", 0],
  ],
  [
    ["/pause", "/resume"],
    ["implement", "going", 0],
  ],
  [
    ["/resume", "/pause"],
    ["implement", "paused", 1],
  ],
  [
    ["/pause", "/resume", "/pause"],
    ["implement", "paused", 2],
  ],
])("%j arriving together leaves %j", (bodies, expected) => {
  expect(after(bodies).summary).toEqual(expected);
});

test.each(["/redo", "/redo shape", "/redo review", "/steer", "/resume", "/approve", "/choose B"])(
  "%s cannot be followed here, and gets one reply",
  (body) => expect(after([body]).summary).toEqual(["implement", "going", 1]),
);

test("an unknown directive is a plain comment", () => {
  expect(after(["/deploy now"]).summary).toEqual(["implement", "going", 0]);
});

test("guidance for a change that is about to merge sends it back to the implementer", () => {
  const approved = fold(
    entries([
      { type: "moved", to: "review", reason: "", by: "maintainer" },
      { type: "approved", commit: "a", mergeBase: "b", summary: "" },
    ]),
  );
  expect(after(["/steer Rename it"], approved).state).toMatchObject({ place: "implement", guidance: ["Rename it"] });
});
