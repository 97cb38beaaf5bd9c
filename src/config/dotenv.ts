import { statSync } from "node:fs";
import { join } from "node:path";
import type { Decoding } from "./encoding.ts";
import { MEGABYTE, readTextFile } from "./text.ts";

export interface DotenvLine {
  name: string;
  /** Undefined where the line has no `=`, or its quotes do not pair. */
  value: string | undefined;
  /** Such as `.env line 3 (NAME)`. */
  where: string;
}

// Other programs' assignments are matched too, so that a line inside their quoted values is not taken for ours.
const ASSIGNMENT =
  /^[^\S\n]*(?:export[ \t]+)?(?<name>[\w.-]+)[^\S\n]*(?:(?<equals>=)(?:[^\S\n]*(?:"(?<double>(?:\\[\s\S]|[^"\\])*)"|'(?<single>[^']*)')[^\S\n]*(?:#.*)?$|(?<bare>.*)))?/gm;

/** Empty where there is no such file. */
export async function readDotenv(root: string, decoding: Decoding): Promise<string> {
  const path = join(root, ".env");
  // A folder of this name is a Python virtual environment.
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true) return "";
  return (await readTextFile(path, ".env", MEGABYTE, decoding)).replace(/\r\n?/g, "\n");
}

/** Node's own parser gives no line numbers, and cuts a token short at a `#`. */
export function parseDotenv(text: string): DotenvLine[] {
  let [line, counted] = [1, 0];
  return [...text.matchAll(ASSIGNMENT)].map((match) => {
    const { name = "", equals, double, single, bare = "" } = match.groups ?? {};
    line += text.slice(counted, match.index).split("\n").length - 1;
    counted = match.index;
    const where = `.env line ${line} (${name})`;
    if (!equals || /^\s*["'“”‘’]/.test(bare)) return { name, value: undefined, where };
    const unescaped = double?.replace(/\\(["\\$n])/g, (_, escaped: string) => (escaped === "n" ? "\n" : escaped));
    return { name, value: unescaped ?? single ?? bare.replace(/\s#.*/, "").trim(), where };
  });
}
