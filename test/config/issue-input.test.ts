import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { checkBody, checkLabel, checkTitle, readBody, readImport } from "../../src/config/issue-input.ts";

const piped = (content: string) => Readable.from([Buffer.from(content)]);
const decoding = { warn: expect.unreachable };

test.each(["", "a\0", "ab\0c", "\0\0\0\0", "one\r\ntwo\0 🙂 $(x)\n\n"])(
  "the body %j goes through whole",
  async (body) => {
    expect(await readBody("-", piped(body), { warn() {} })).toBe(body);
  },
);

test("a body may be one megabyte and no more", async () => {
  const body = "x".repeat(1_048_576);
  expect(await readBody("-", piped(body), decoding)).toHaveLength(body.length);
  await expect(readBody("-", piped(`${body}x`), decoding)).rejects.toThrow("1 MB");
  await expect(readBody("/dev/zero", piped(""), decoding)).rejects.toThrow("1 MB");
  expect(() => checkBody(`${body}x`)).toThrow("1 MB");
});

test("titles and labels are one short line", () => {
  expect(checkTitle(" Fix it ")).toBe("Fix it");
  expect(() => checkTitle(" ")).toThrow("empty");
  expect(() => checkTitle("a\nb")).toThrow("single line");
  expect(() => checkLabel("x".repeat(51))).toThrow("50");
});

const items = [
  { title: "One", body: null, number: 4, labels: [{ name: "bug", color: "f00" }, "ui"] },
  { title: "Two", body: "text" },
];
test.each([JSON.stringify(items, null, 2), items.map((item) => JSON.stringify(item)).join("\r\n\r\n")])(
  "an array and JSON Lines give the same issues (%#)",
  async (text) => {
    expect(await readImport("-", piped(text), decoding)).toEqual([
      { title: "One", body: "", labels: ["bug", "ui"] },
      { title: "Two", body: "text", labels: [] },
    ]);
  },
);

test.each([
  ['{"title":"a"}\n\n{"body":"b"}\n{oops', /line 3: title is missing\n.*line 4: not valid JSON/],
  ['[{"title":"a"},{"title":"b","labels":[3]}]', /item 2: labels\[0\]/],
  ['[\n{"title":"a"}\n{"title":"b"}]', /line 3: not valid JSON/],
  ['{"title":"a","Body":"b"}', /rename "Body" to "body"/],
  ["\n", /empty/],
  ["// exported\n[]", /line 1: remove this comment/],
])("the import %j is refused, naming the place", (text, message) =>
  expect(readImport("-", piped(text), decoding)).rejects.toThrow(message),
);
