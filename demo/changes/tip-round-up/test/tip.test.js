import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

const tally = (...args) => execFileSync(process.execPath, ["src/tally.js", ...args], { encoding: "utf8" });

test("without a tip, a bill splits as before", () => {
  assert.equal(tally("85.00", "4"), "21.25\n".repeat(4));
});

test("--round-up raises each share to a whole amount", () => {
  assert.equal(tally("85.00", "4", "--round-up"), "22.00\n".repeat(4));
  assert.equal(tally("84.00", "4", "--round-up"), "21.00\n".repeat(4));
});
