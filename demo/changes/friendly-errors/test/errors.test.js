import assert from "node:assert/strict";
import { test } from "node:test";
import { parseAmount } from "../src/amount.js";

test("a bad amount is quoted, with an example of a good one", () => {
  assert.throws(() => parseAmount("12,50"), /"12,50" is not an amount.*12\.50/);
});

test("a missing amount is asked for", () => {
  assert.throws(() => parseAmount(undefined), /Give the amount/);
});
