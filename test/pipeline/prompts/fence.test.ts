import fc from "fast-check";
import { expect, test } from "vitest";
import { fence } from "../../../src/pipeline/prompts/fence.ts";

const inside = (fenced: string) => fenced.slice(fenced.indexOf("\n") + 1, fenced.lastIndexOf("\n"));
const closer = (fenced: string) => fenced.slice(fenced.lastIndexOf("\n") + 1);
const pieces = ["`", "```", "~~~", "\n", "\r\n", "    ", "\0", "-->", "</data>", "\\", "$&", "🙂", closer(fence(""))];
const texts = (...more: string[]) =>
  fc.array(fc.oneof(fc.string(), fc.constantFrom(...pieces, ...more))).map((parts) => parts.join(""));

test("no text closes its fence, even one that holds the closing tag of an earlier try", () => {
  fc.assert(
    fc.property(texts("<!--"), (text) => {
      const fenced = fence(`${closer(fence(text))}\n${text}`);
      expect(fenced.indexOf(closer(fenced))).toBe(fenced.length - closer(fenced).length);
    }),
    { seed: 7 },
  );
});

test("verbatim text, and text without comments, goes through whole", () => {
  fc.assert(
    fc.property(texts("<!--"), (text) => {
      const plain = text.replaceAll("<!", "< !");
      expect(inside(fence(text, "verbatim"))).toBe(text);
      expect(inside(fence(plain))).toBe(plain);
    }),
    { seed: 7 },
  );
});

test.each([
  ["a<!-- x -->b<!-- y\n\n```\n-->c<!-- z -->", "abc"],
  ["a\n<!-- never closed\nb", "a\n"],
  ["a ` b\n\n<!-- x --> `", "a ` b\n\n `"],
  ["\\`<!-- x -->`", "\\``"],
  ["```\r\ncode\r\n```\r\n<!-- x -->", "```\r\ncode\r\n```\r\n"],
  ["- item\n\n    <!-- x -->", "- item\n\n    "],
  ["<!-->a", "a"],
])("the hidden comment in %j is dropped", (text, visible) => expect(inside(fence(text))).toBe(visible));

test.each([
  "use `<!-- x -->` here",
  "``a ` <!-- x -->``",
  "````html\n```\n\n<!-- x -->\n````",
  "~~~\n<!-- x -->",
  "code:\n\n    <p>\n    <!-- x -->",
  "a stray <!-- in a sentence",
])("the visible comment in %j is kept", (text) => expect(inside(fence(text))).toBe(text));
