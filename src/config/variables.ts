import { statSync } from "node:fs";
import { join } from "node:path";
import type { Decoding } from "./encoding.ts";
import { fieldsOf, isFlat, type Shape } from "./shape.ts";
import { type Diagnostics, retiredKeyWarning, type Source, suggestion } from "./source.ts";
import { MEGABYTE, readTextFile } from "./text.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

interface Variable {
  name: string;
  value: string;
  where: string;
}

const PREFIX = "HYDRAFLOW_";
const ENVIRONMENT_ONLY = ["HOME", "TOKEN", "WEBHOOK_SECRET", "DASHBOARD_TOKEN", "APP_ID", "APP_KEY"].map(variableOf);

// Other programs' assignments are matched too, so that a line inside their quoted values is not taken for ours.
const ASSIGNMENT =
  /^[^\S\n]*(?:export[ \t]+)?(?<name>[\w.-]+)[^\S\n]*(?:(?<equals>=)(?:[^\S\n]*(?:"(?<double>(?:\\[\s\S]|[^"\\])*)"|'(?<single>[^']*)')[^\S\n]*(?:#.*)?$|(?<bare>.*)))?/gm;

function variableOf(key: string): string {
  return PREFIX + key.toUpperCase();
}

export function environmentVariables(env: Environment): Variable[] {
  return Object.entries(env).flatMap(([name, value]) =>
    name.startsWith(PREFIX) && value !== undefined ? { name, value, where: `variable ${name}` } : [],
  );
}

/** Node's own parser gives no line numbers, and cuts a token short at a `#`. */
export async function dotenvVariables(root: string, decoding: Decoding, diagnostics: Diagnostics): Promise<Variable[]> {
  const path = join(root, ".env");
  // A folder of this name is a Python virtual environment.
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true) return [];
  const text = (await readTextFile(path, ".env", MEGABYTE, decoding)).replace(/\r\n?/g, "\n");

  const variables = new Map<string, Variable>();
  for (const match of text.matchAll(ASSIGNMENT)) {
    const { name = "", equals, double, single, bare = "" } = match.groups ?? {};
    if (!name.startsWith(PREFIX)) continue;
    const where = `.env line ${text.slice(0, match.index).split("\n").length} (${name})`;
    if (!equals || /^\s*["'“”‘’]/.test(bare)) {
      diagnostics.problems.push(`${where}: write NAME=value, or NAME="value" with a pair of straight quotes.`);
      continue;
    }
    const unescaped = double?.replace(/\\(["\\$n])/g, (_, escaped: string) => (escaped === "n" ? "\n" : escaped));
    const value = unescaped ?? single ?? bare.replace(/\s#.*/, "").trim();
    if (variables.has(name)) diagnostics.warnings.push(`${where}: it is set more than once, and the last line counts.`);
    variables.set(name, { name, value, where });
  }
  return [...variables.values()];
}

export function sourceOfVariables(variables: readonly Variable[], root: Shape, diagnostics: Diagnostics): Source {
  const fields = fieldsOf(root);
  const valid = [...fields].flatMap(([key, field]) => (isFlat(field) ? variableOf(key) : []));
  const values: Record<string, string> = {};
  const places = new Map<PropertyKey | undefined, string>();
  for (const { name, value, where } of variables) {
    const key = name.slice(PREFIX.length).toLowerCase();
    if (valid.includes(name)) {
      values[key] = value;
      places.set(key, where);
    } else if (!ENVIRONMENT_ONLY.includes(name)) {
      const group = [...fields].find(([other, field]) => !isFlat(field) && `${key}_`.startsWith(`${other}_`));
      const advice = suggestion(name, [...valid, ...ENVIRONMENT_ONLY]);
      const note = group ? ` The keys of ${group[0]} are set in hydraflow.yaml only.` : "";
      diagnostics.warnings.push(
        `${where}: ${retiredKeyWarning(key) ?? `it is unknown, and is ignored. ${advice}${note}`}`,
      );
    }
  }
  return { values, locate: (path) => places.get(path[0]) ?? "the environment" };
}
