import { expect, test } from "vitest";
import { briefSchema } from "../../../src/domain/answers.ts";
import { decideGate, needsShaping } from "../../../src/domain/rules/gate.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";

// Each row: vague, routed back, escalated, epic child → code research (where enabled), discovery.
const TRUTH_TABLE = [
  "0000 00",
  "0001 00",
  "0010 11",
  "0011 10",
  "0100 11",
  "0101 10",
  "0110 11",
  "0111 10",
  "1000 01",
  "1001 00",
  "1010 11",
  "1011 10",
  "1100 11",
  "1101 10",
  "1110 11",
  "1111 10",
];

const hints = (clarityScore: number, needsDiscovery = false) => ({ clarityScore, needsDiscovery, reason: "" });
const VAGUE = [hints(6), hints(0), hints(10, true), hints(2, true)];
const CLEAR = [hints(7), hints(10), undefined];

test.each(TRUTH_TABLE)("the gate decides %s", (row) => {
  const [vague, routedBack, escalated, child, , research, discover] = [...row].map((digit) => digit === "1");
  for (const research_enabled of [true, false]) {
    for (const given of vague ? VAGUE : CLEAR) {
      const labels = ["bug", ...(escalated ? ["HITL-Escalation"] : []), ...(child ? ["hydraflow-epic-child"] : [])];
      const issue = { hints: given, routeBacks: routedBack ? ["It failed."] : [], labels };
      const gate = decideGate(issue, settingsSchema.parse({ research_enabled }));
      expect(gate).toMatchObject({ research: research && research_enabled, discover });
      expect(gate.reasons).not.toEqual([]);
    }
  }
});

test("the threshold and the escalation labels are the user's", () => {
  const settings = settingsSchema.parse({ clarity_threshold: 10, research_escalation_labels: ["Hard"] });
  expect(decideGate({ hints: hints(9), routeBacks: [], labels: ["hitl-escalation"] }, settings)).toMatchObject({
    research: false,
    discover: true,
  });
  expect(decideGate({ routeBacks: [], labels: ["hard"] }, settings).research).toBe(true);
});

test.each([
  [["a", "b"], true, true],
  [["a", "b"], false, false],
  [["a"], true, false],
  [["a", " "], true, false],
  [[], false, false],
])("opportunities %j and needs_human_choice %s call for shaping: %s", (opportunities, needs_human_choice, expected) => {
  const rest = { intent: "", affected_area: "", acceptance_criteria: [] };
  expect(needsShaping(briefSchema.parse({ ...rest, opportunities, needs_human_choice }))).toBe(expected);
});
