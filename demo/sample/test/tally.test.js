import assert from "node:assert/strict";
import { test } from "node:test";
import { formatAmount, parseAmount } from "../src/amount.js";
import { split } from "../src/split.js";

test("an amount is read as cents and printed with two decimals", () => {
  assert.equal(parseAmount("12.5"), 1250);
  assert.equal(formatAmount(1250), "12.50");
});

test("a bill that divides evenly gives equal shares", () => {
  assert.deepEqual(split(8400, 4), [2100, 2100, 2100, 2100]);
});
