import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

const tally = (...args) => execFileSync(process.execPath, ["src/tally.js", ...args], { encoding: "utf8" });

test("without a tip, a bill splits as before", () => {
  assert.equal(tally("85.00", "4"), "21.25\n".repeat(4));
});

test("--tip adds a percentage before the split", () => {
  assert.equal(tally("80.00", "4", "--tip", "15"), "23.00\n".repeat(4));
});
