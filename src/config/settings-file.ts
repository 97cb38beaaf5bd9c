import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Document, YAMLError } from "yaml";
import { messageOf } from "../domain/errors.ts";
import type { Decoding } from "./encoding.ts";
import type { Path } from "./shape.ts";
import { type Diagnostics, isRecord, type Source } from "./source.ts";
import { MEGABYTE, readTextFile } from "./text.ts";

export const FILE = "hydraflow.yaml";
export const MISNAMED: readonly string[] = ["hydraflow.yml", ".hydraflow.yaml", ".hydraflow.yml", "hydraflow.yaml.txt"];
const COMMON_MISTAKES: readonly [RegExp, string][] = [
  [/^ *\t[ \t]*[^\s#]/m, "this line is indented with a tab. Use spaces."],
  [/^```/m, "this is a Markdown code fence. Remove the ``` lines."],
  [/^[^#\n]*\u00A0/m, "this line holds a no-break space, as text from a web page can. Type a plain space."],
];

export async function readSettingsFile(
  root: string,
  configFile: string | undefined,
  decoding: Decoding,
  diagnostics: Diagnostics,
): Promise<Source | undefined> {
  const path = configFile ?? join(root, FILE);
  if (configFile === undefined) {
    const found = existsSync(path);
    for (const name of MISNAMED.filter((other) => existsSync(join(root, other)))) {
      // Running on defaults instead would silently drop the user's check command and budget.
      if (found) diagnostics.warnings.push(`${name} is not read, only ${FILE} is. Remove it.`);
      else diagnostics.problems.push(`${name} is not read. Rename it to ${FILE}.`);
    }
    if (!found) return undefined;
  }
  const name = configFile ?? FILE;
  return parseSettings(await readTextFile(path, name, MEGABYTE, decoding), name, diagnostics);
}

export async function parseSettings(
  saved: string,
  name: string,
  diagnostics: Diagnostics,
): Promise<Source | undefined> {
  const yaml = await import("yaml");
  const text = saved.replace(/\r\n?/g, "\n");
  const lineCounter = new yaml.LineCounter();
  // The failsafe schema keeps every scalar as typed, so the branch 1.10 does not become 1.1.
  const document: Document = yaml.parseDocument(text, {
    schema: "failsafe",
    customTags: ["null"],
    merge: true,
    prettyErrors: false,
    logLevel: "error",
    lineCounter,
  });
  const at = (offset: number): string => `${name} line ${lineCounter.linePos(offset).line}`;

  // One stray character sets off a run of parser errors, none of which names it.
  const mistakes = document.errors.length > 0 ? commonMistakesIn(text, at) : [];
  const problems =
    mistakes.length > 0 ? mistakes : document.errors.map((error) => `${at(error.pos[0])}: ${explain(error, text)}`);
  yaml.visit(document, {
    Scalar(_, { tag, range }): void {
      // YAML drops a leading "!", which would turn the command `! grep …` into its opposite.
      if (tag?.startsWith("!")) problems.push(`${at(range?.[0] ?? 0)}: put a value that starts with ! in quotes.`);
    },
  });
  const instructions = document.get("instructions", true);
  for (const { value } of yaml.isMap(instructions) ? instructions.items : []) {
    // Prose names issues as #12, where YAML sees a comment.
    if (!yaml.isScalar(value) || value.type !== "PLAIN" || !value.range) continue;
    if (!/^ +#\S/.test(text.slice(value.range[1]))) continue;
    diagnostics.warnings.push(
      `${at(value.range[1])}: this text ends at the #, which starts a comment. Put it in quotes.`,
    );
  }
  diagnostics.problems.push(...problems);
  if (problems.length > 0) return undefined;

  function locate(path: Path): string {
    for (let depth = path.length; depth > 0; depth--) {
      const parent = document.getIn(path.slice(0, depth - 1), true);
      const key = path[depth - 1];
      const node = yaml.isMap(parent)
        ? parent.items.find((pair) => yaml.isScalar(pair.key) && pair.key.value === key)?.key
        : yaml.isSeq(parent) && parent.get(key, true);
      if (yaml.isNode(node) && node.range) return at(node.range[0]);
    }
    return name;
  }

  try {
    const values: unknown = document.toJS() ?? {};
    if (isRecord(values)) return { values, locate };
    diagnostics.problems.push(`${name} must hold lines of the form "key: value", with a space after the colon.`);
  } catch (error) {
    diagnostics.problems.push(`${name}: ${messageOf(error)}. Put a value that starts with * in quotes.`);
  }
  return undefined;
}

function commonMistakesIn(text: string, at: (offset: number) => string): string[] {
  return COMMON_MISTAKES.flatMap(([pattern, cause]) => {
    const offset = text.search(pattern);
    return offset < 0 ? [] : `${at(offset)}: ${cause}`;
  });
}

function explain({ code, message, pos }: YAMLError, text: string): string {
  if (text[pos[0]] === "@") return "put a value that starts with @ in quotes.";
  if (code === "MISSING_CHAR" && /^\S[[{]/.test(text.slice(pos[0] - 1))) {
    return 'an item of this list holds brackets. Put it in quotes, as in ["renovate[bot]"] or ["*.{js,ts}"].';
  }
  switch (code) {
    case "DUPLICATE_KEY":
      return `duplicate key ${text.slice(pos[0]).split(/[:\n]/, 1)[0]}. Keep one of the two.`;
    case "MULTIPLE_DOCS":
      return "a second YAML document starts here. Remove the --- line.";
    case "BAD_DQ_ESCAPE":
      return "a backslash in double quotes starts an escape. Use single quotes.";
    default:
      return `this is not valid YAML (${message}). Check the indent, and quote a value that holds ": ".`;
  }
}
