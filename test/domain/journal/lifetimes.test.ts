import { expect, test } from "vitest";
import { planSchema } from "../../../src/domain/answers.ts";
import type { Event } from "../../../src/domain/journal/events.ts";
import { fold } from "../../../src/domain/journal/fold.ts";

const after = (...events: Event[]) => fold(events.map((event, index) => ({ seq: index + 1, at: 1, event })));
const move = (to, more = {}): Event => ({ type: "moved", to, reason: "", ...more });
const person = { by: "maintainer" };
const direction = { text: "By mail", source: "choice" } as const;
const hold = { cause: "failure", key: "attempts", detail: "" };

/** An issue in the middle of a rework, with something in every group. */
const reworking: Event[] = [
  move("plan", person),
  { type: "gated", gate: { research: false, discover: true, reasons: [] }, pass: 1 },
  { type: "directed", direction },
  { type: "planned", plan: planSchema.parse({ outcome: "plan", summary: "" }), concerns: [] },
  move("implement"),
  { type: "pushing", commit: "c1", title: "", summary: "" },
  move("review"),
  move("implement", { cycle: "review" }),
  { type: "conflicted", paths: ["a"] },
  { type: "attempt_failed", reason: "" },
];

function survivors(...events: Event[]) {
  const { understanding, planning, change, rounds, pass, stay } = after(...reworking, ...events);
  const marks = {
    understanding: understanding.direction,
    planning: planning.gate,
    change: change.pushed,
    unpushed: change.unpushed.conflicts.length,
    rounds: rounds.cycles.review,
    pass: pass.failures.length,
    stay: stay.attemptsUsed,
  };
  return Object.keys(marks)
    .filter((group) => marks[group])
    .join(" ");
}

const rewrite: Event = { type: "recorded", title: "Something else", body: "", author: "maintainer" };

test.each([
  ["an edit", [rewrite], "understanding planning change unpushed rounds pass stay"],
  ["a hold", [move("hitl", { hold })], "understanding planning change unpushed rounds pass"],
  ["a go-ahead", [move("hitl", { hold }), move("implement", person)], "understanding planning change unpushed pass"],
  ["a hand-over", [move("review")], "understanding planning change rounds"],
  ["a route-back", [rewrite, move("plan")], "understanding change unpushed rounds"],
  ["a person's return to planning", [move("plan", person)], "understanding change unpushed"],
  ["that return after a rewrite", [rewrite, move("plan", person)], "change unpushed"],
  [
    "that return after a rewrite and a new choice",
    [rewrite, { type: "directed", direction: { ...direction, text: "By hand" } }, move("plan", person)],
    "understanding change unpushed",
  ],
  ["a new triage", [move("triage", person)], "change unpushed"],
  ["a return after the merge", [move("merged"), move("implement", person)], ""],
])("%s ends only the groups that it should", (_what, events, expected) => {
  expect(survivors(...events)).toBe(expected);
});

test("an epic's child that starts over keeps the epic's direction", () => {
  const parent = { number: 1, title: "", summary: "", dependsOn: [] };
  const state = after({ type: "adopted", parent, direction }, move("plan", person), move("triage", person));
  expect(state.understanding.direction).toEqual(direction);
});
