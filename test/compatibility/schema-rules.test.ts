import { expect, test } from "vitest";
import { breaches, rulesOf, type Schema } from "./schema-rules.ts";

const count: Schema = { type: "integer", minimum: 1, maximum: 9, default: 2 };
const mode: Schema = { type: "string", enum: ["auto", "manual"] };
const rules = (properties: Schema["properties"], required?: string[]) =>
  rulesOf({ type: "array", items: { type: "object", properties, required } }, "list");
const released = rules({ count, mode });

test.each([
  ["a new optional key", rules({ count, mode, more: mode })],
  ["a new choice", rules({ count, mode: { ...mode, enum: ["auto", "manual", "proven"] } })],
  ["a wider range", rules({ count: { ...count, type: "number", minimum: 0, maximum: undefined }, mode })],
  ["a second type", rules({ count, mode: { anyOf: [mode, { type: "boolean" }] } })],
])("%s is no breach", (_, today) => {
  expect(breaches(released, today)).toEqual([]);
});

test.each([
  ["list[].mode: string is gone", rules({ count })],
  ["list[].mode: string is gone", rules({ count, mode: { type: "boolean" } })],
  ["had enum", rules({ count, mode: { ...mode, enum: ["auto"] } })],
  ["had pattern", rules({ count, mode: { ...mode, pattern: "^a" } })],
  ["had default 2, now 3", rules({ count: { ...count, default: 3 }, mode })],
  ["had minimum 1, now 2", rules({ count: { ...count, minimum: 2 }, mode })],
  ["had maximum 9, now 8", rules({ count: { ...count, maximum: 8 }, mode })],
  ["had required", rules({ count, mode, more: mode }, ["more"])],
])("a narrower schema is reported: %s", (words, today) => {
  expect(breaches(released, today)).toEqual([expect.stringContaining(words)]);
});
