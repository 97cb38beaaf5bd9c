import { expect, test } from "vitest";
import { fold } from "../../../src/domain/journal/fold.ts";
import { stageLabel } from "../../../src/domain/labels.ts";
import { eventsOf } from "../../../src/domain/rules/outcome.ts";
import { isWorkStage, PLACES, STAGES, TRANSITIONS } from "../../../src/domain/rules/stages.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";
import { LANES } from "../../../src/pipeline/run-step.ts";

test("no stage, label or queue is named discover or shape", () => {
  const names = [...PLACES, ...STAGES.map((stage) => stageLabel("hydraflow", stage)), ...Object.keys(LANES)];
  expect(names.filter((name) => /discover|shap/i.test(name))).toEqual([]);
});

test("triage has one forward edge, to plan", () => {
  expect(TRANSITIONS.triage.filter(isWorkStage)).toEqual(["plan"]);
});

test("a move that is not in the table is refused", () => {
  const state = fold([{ seq: 1, at: 1, event: { type: "moved", to: "triage", reason: "", by: "operator" } }]);
  const skipAhead = () => eventsOf({ kind: "move", to: "implement", reason: "" }, state, settingsSchema.parse({}), 0);
  expect(skipAhead).toThrow("may not move an issue from triage to implement");
});
