import assert from "node:assert/strict";
import { test } from "node:test";
import { parsePeople } from "../src/people.js";

test("a count of people is read", () => {
  assert.equal(parsePeople("4"), 4);
});

test("a bill cannot be split among nobody", () => {
  assert.throws(() => parsePeople("0"), /At least one person/);
});

test("names are counted", () => {
  assert.equal(parsePeople("red,green,blue"), 3);
});
