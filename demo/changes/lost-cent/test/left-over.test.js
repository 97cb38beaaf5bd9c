import assert from "node:assert/strict";
import { test } from "node:test";
import { split } from "../src/split.js";

test("the first people pay the cents that are left over", () => {
  assert.deepEqual(split(10000, 3), [3334, 3333, 3333]);
  assert.deepEqual(split(2, 3), [1, 1, 0]);
});
