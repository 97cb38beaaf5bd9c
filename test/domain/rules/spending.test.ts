import { expect, test } from "vitest";
import { spendOf, spendText } from "../../../src/domain/rules/spending.ts";

const run = (usage: object, kind = "answer") => ({ end: { result: { kind }, usage } });
const PAID = run({ costUsd: 1.2, inputTokens: 9000 });

test.each([
  ["$1.20", [PAID]],
  ["$1.20", [PAID, run({}, "unavailable"), { end: undefined }]],
  ["at least $1.20", [PAID, run({}, "stopped")]],
  ["at least $1.20 + 48K tokens", [PAID, run({ inputTokens: 40_000, outputTokens: 8000 })]],
  ["48K tokens", [run({ inputTokens: 48_000 })]],
  ["unknown", [run({})]],
])("a cost reads %s", (text, runs) => {
  expect(spendText(spendOf(runs))).toBe(text);
});
