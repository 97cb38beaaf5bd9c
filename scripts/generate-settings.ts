// Writes the settings reference and the editors' schema from settingsSchema. With --check it only reports drift.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { childOf, choicesOf, expectation, fieldsOf, type Shape, settingsShape, typeOf } from "../src/config/shape.ts";

const REFERENCE = /(?<=<!-- reference:start -->\n)[\s\S]*(?=<!-- reference:end -->)/;

function rows(group: Shape, prefix: string): string[] {
  return [...fieldsOf(group)].flatMap(([key, shape]) => {
    // A group with keys of its own is listed key by key; one keyed by role or name is a single row.
    if (typeOf(shape) === "object" && !shape.propertyNames) return rows(shape, `${prefix}${key}.`);
    const cells = [`\`${prefix}${key}\``, defaultOf(shape), valuesOf(shape), shape.description ?? ""];
    return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  });
}

function defaultOf({ default: value }: Shape): string {
  if (value === undefined) return "unset";
  if (Array.isArray(value)) return `\`[${value.join(", ")}]\``;
  return `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;
}

function valuesOf(shape: Shape): string {
  const quote = (words: readonly string[]): string => words.map((word) => `\`${word}\``).join(", ");
  const keysOf = (group: Shape): string => quote([...fieldsOf(group).keys()]);
  if (typeOf(shape) === "object") {
    return keysOf(shape) ? `keys: ${keysOf(shape)}` : `for each name: ${keysOf(childOf(shape, "any"))}`;
  }
  return quote(choicesOf(shape)) || expectation(shape);
}

function fileAt(path: string): URL {
  return new URL(`../${path}`, import.meta.url);
}

function read(path: string): string {
  return existsSync(fileAt(path)) ? readFileSync(fileAt(path), "utf8") : "";
}

/** As Biome would write it, so that the linter and --check agree. */
function formatted(schema: Shape): string {
  return execFileSync("node_modules/.bin/biome", ["format", "--stdin-file-path=hydraflow.schema.json"], {
    cwd: fileAt(""),
    input: JSON.stringify(schema, null, 2),
    encoding: "utf8",
  });
}

const { values } = parseArgs({ options: { check: { type: "boolean" } } });
const shape = settingsShape();
const page = read("docs/settings.md");
if (!REFERENCE.test(page)) throw new Error("docs/settings.md lacks its reference:start and reference:end markers.");

const table = ["| Key | Default | Values | Meaning |", "|---|---|---|---|", ...rows(shape, ""), ""].join("\n");
const outputs = {
  "docs/settings.md": page.replace(REFERENCE, () => table),
  "hydraflow.schema.json": formatted({ title: "HydraFlow settings", ...shape }),
};

for (const [path, text] of Object.entries(outputs)) {
  if (read(path) === text) continue;
  if (values.check) {
    console.error(`${path} is out of date. Run: npx tsx scripts/generate-settings.ts`);
    process.exitCode = 1;
  } else {
    writeFileSync(fileAt(path), text);
  }
}
