import { expect, test } from "vitest";
import { fold } from "../../../src/domain/journal/fold.ts";
import { isStale, personsMove } from "../../../src/domain/rules/label-history.ts";

/** The pipeline has moved the issue from triage to plan, and the forge has confirmed it. */
const moved = fold(
  [
    { type: "moved", to: "triage", by: "maintainer", reason: "" },
    { type: "observed", cursor: 1, labels: ["h-find"], open: true },
    { type: "moved", to: "plan", reason: "" },
    { type: "matched", labels: ["h-plan"], open: true },
  ].map((event, index) => ({ seq: index + 1, at: 1, event })),
);

function read(labels: string, history: string) {
  const changes = `+find ${history}`
    .trim()
    .split(" ")
    .map((change, index) => ({
      id: index + 1,
      at: index,
      actor: "maintainer",
      kind: change.startsWith("+") ? "labelled" : "unlabelled",
      label: `h-${change.slice(1)}`,
    }));
  return {
    state: "open",
    labels: labels
      .split(" ")
      .filter(Boolean)
      .map((name) => `h-${name}`),
    history: changes,
  };
}

test.each([
  ["lacks our write", "find", ""],
  ["has half of our write", "find plan", "+plan"],
  ["shows a label that its history does not yet", "plan review", "+plan -find"],
  ["has history that its labels do not show yet", "plan", "+plan -find +review"],
])("a read that %s is stale", (_what, labels, history) => {
  expect(isStale(moved, read(labels, history), "h")).toBe(true);
});

test.each([
  ["our own move", "plan", "+plan -find", undefined],
  ["a move back", "find", "+plan -find +find -plan", "triage"],
  ["a label added just before ours", "plan review", "+review +plan -find", "review"],
  ["the old label removed just before our move", "plan", "-find +plan", "outside"],
  ["the new label removed", "", "+plan -find -plan", "outside"],
  ["a label added and taken off again", "plan", "+plan -find +review -review", undefined],
  ["two labels in turn", "plan hitl ready", "+plan -find +ready +hitl", "hitl"],
])("%s is read rightly, even from our own account", (_what, labels, history, to) => {
  const issue = read(labels, history);
  expect(isStale(moved, issue, "h")).toBe(false);
  expect(personsMove(moved, issue, "h")?.to).toBe(to);
});

test.each([
  ["our account", "maintainer", 100, undefined],
  ["someone else", "pipeline", 100, "triage"],
  ["our account, long after", "maintainer", 1, "triage"],
])(
  "a label that a silent worker owed is a move only if it is not that worker's: added by %s",
  (_who, by, until, to) => {
    const doubting = fold([{ seq: 5, at: 1, event: { type: "label_in_doubt", label: "h-find", by, until } }], moved);
    expect(personsMove(doubting, read("plan find", "+plan -find +find"), "h")?.to).toBe(to);
  },
);
