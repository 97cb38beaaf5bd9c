import { expect, test } from "vitest";
import { checkEncoding, decode } from "../../src/config/encoding.ts";
import { UsageError } from "../../src/domain/errors.ts";

async function read(bytes: Buffer, encoding?: string) {
  const warnings: string[] = [];
  return { text: await decode(bytes, "notes.md", { encoding, warn: (message) => warnings.push(message) }), warnings };
}

const text = "Привет, café 🙂";

test("UTF-8 is read with no warning", async () => {
  expect(await read(Buffer.from(text))).toEqual({ text, warnings: [] });
});

test.each([
  ["UTF-8", Buffer.from(`\uFEFF${text}`)],
  ["UTF-16LE", Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
])("the byte-order mark of %s decides, whatever encoding is given", async (_, bytes) => {
  expect(await read(bytes)).toEqual({ text, warnings: [] });
  expect(await read(bytes, "windows-1251")).toEqual({ text, warnings: [] });
});

test("what is not Unicode reads as Windows-1252, with a warning that names the cause and both ways out", async () => {
  expect(await read(Buffer.from("caf\xe9 \x80", "latin1"))).toEqual({
    text: "café €",
    warnings: [expect.stringMatching(/^notes.md is not UTF-8.*Windows-1252.*Save it as UTF-8.*--encoding/)],
  });
});

test("UTF-16 without a byte-order mark gets a warning that names it, even where it is valid UTF-8", async () => {
  expect((await read(Buffer.from("KEY=value", "utf16le"))).warnings).toEqual([expect.stringMatching(/NUL.*UTF-16/)]);
});

test("bytes that contradict the byte-order mark get a warning", async () => {
  expect(await read(Buffer.from("efbbbf61ff", "hex"))).toEqual({
    text: "a\uFFFD",
    warnings: [expect.stringContaining("not valid in its encoding")],
  });
});

test.each([
  ["CP1251", "e4e0", "да"],
  ["latin1", "e980", "é€"],
  ["utf-16le", "68006900", "hi"],
])("the encoding %s is used with no warning", async (encoding, hex, text) => {
  await checkEncoding(encoding);
  expect(await read(Buffer.from(hex, "hex"), encoding)).toEqual({ text, warnings: [] });
});

test.each(["klingon", "", "iso-2022-kr"])("the encoding %j is refused", async (name) => {
  await expect(checkEncoding(name)).rejects.toThrow(UsageError);
});
