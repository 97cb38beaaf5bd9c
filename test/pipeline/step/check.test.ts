import { expect, test } from "vitest";
import { fold } from "../../../src/domain/journal/fold.ts";
import { check } from "../../../src/pipeline/step/check.ts";
import type { Step } from "../../../src/pipeline/step/step.ts";

test.each([
  ["in a fresh clone is relied on", true, 0],
  ["that format 1 recorded, among the agent's leftovers, is repeated", undefined, 1],
])("a pass %s", async (_which, fresh, runs) => {
  const checked: unknown[] = [];
  const step = {
    settings: { check_command: "npm test" },
    state: fold([{ seq: 1, at: 1, event: { type: "checked", command: "npm test", commit: "c", passed: true, fresh } }]),
    heads: async () => ({ base: "b" }),
    append: async () => {},
    assertCurrent: () => {},
    workspace: { check: async (revision) => checked.push(revision) && { command: "check_command", passed: true } },
  } as unknown as Step;

  expect(await check(step, { commit: "c" })).toBeUndefined();
  expect(checked).toHaveLength(runs);
});
