import { existsSync } from "node:fs";
import { join } from "node:path";
import { settingsSchema } from "../domain/settings.ts";
import { type DotenvLine, parseDotenv, readDotenv } from "./dotenv.ts";
import type { Decoding } from "./encoding.ts";
import { FILE, MISNAMED, parseSettings } from "./settings-file.ts";
import { intendedName } from "./suggestion.ts";
import { MEGABYTE, readTextFile } from "./text.ts";
import { type Environment, PREFIX } from "./variables.ts";

/** What settings that cannot be loaded still say of one value. */
export type Salvaged =
  | { kind: "set"; value: string }
  | { kind: "unset" }
  /** `where` seems to set it, but not in a way that can be read. */
  | { kind: "garbled"; where: string }
  /** `where` may set it, and cannot be read at all. */
  | { kind: "unread"; where: string };

interface Request {
  root: string;
  configFile?: string;
  encoding?: string;
  env: Environment;
}

const UNSET: Salvaged = { kind: "unset" };
const KEY_AND_VALUE = /(?:^|[{,])[ \t]*["']?database_url["']?[ \t]*:\s*(?:"([^"\n]*)"|'([^'\n]*)'|(\S*[^\s,}]))/gm;
/** The key half typed, or an address under another key. `DATABASE_URL=postgres://…` in a command is neither. */
const TRACE =
  /(?:^|[{,])[ \t]*["']?(?:database[\w-]*["']?[ \t]*(?:[:=]|$|postgres)|postgres(?:ql)?:\/\/)|:\s*["']?postgres(?:ql)?:\/\//m;

/** Reads the two values that say where the store is, from sources that may be broken in any other way. */
export async function salvageStoreSettings(request: Request): Promise<{ home: Salvaged; databaseUrl: Salvaged }> {
  const decoding: Decoding = { fallback: request.encoding, warn: () => {} };
  const lines = await readDotenv(request.root, decoding).then(parseDotenv, () => undefined);
  const variable = fromVariables("DATABASE_URL", request.env, lines);
  const inFile = await fromFile(request, decoding);
  const fileCounts = variable.kind === "unset" || (variable.kind === "unread" && inFile.kind !== "unset");
  const url = fileCounts ? inFile : variable;
  const isValid = url.kind !== "set" || settingsSchema.shape.database_url.safeParse(url.value).success;
  return {
    home: fromVariables("HOME", request.env, lines),
    databaseUrl: isValid ? url : { kind: "garbled", where: "database_url" },
  };
}

function fromVariables(key: string, env: Environment, lines: readonly DotenvLine[] | undefined): Salvaged {
  const name = PREFIX + key;
  const exported = env[name];
  if (exported?.trim()) return { kind: "set", value: exported };
  if (!lines) return { kind: "unread", where: ".env" };
  const last = lines.findLast((line) => line.name === name);
  if (last?.value?.trim()) return { kind: "set", value: last.value };
  if (last) return last.value === undefined ? { kind: "garbled", where: last.where } : UNSET;
  const misspelt = lines.find(
    (line) => line.name.startsWith(PREFIX) && intendedName(line.name.slice(PREFIX.length), [key]),
  );
  return misspelt ? { kind: "garbled", where: misspelt.where } : UNSET;
}

async function fromFile({ root, configFile }: Request, decoding: Decoding): Promise<Salvaged> {
  const name = configFile ?? [FILE, ...MISNAMED].find((each) => existsSync(join(root, each)));
  if (name === undefined) return UNSET;
  const text = await readTextFile(configFile ?? join(root, name), name, MEGABYTE, decoding).catch(() => undefined);
  return text === undefined || text.includes("\0") ? { kind: "unread", where: name } : databaseUrlIn(text, name);
}

/** What the text of a settings file says of `database_url`, even if it is not valid YAML. */
export async function databaseUrlIn(text: string, name: string): Promise<Salvaged> {
  const parsed = (await parseSettings(text, name, { problems: [], warnings: [] }))?.values.database_url;
  if (typeof parsed === "string" && parsed.trim()) return { kind: "set", value: parsed };
  const code = text.replace(/(^|\s)#.*/g, "$1");
  const values = new Set([...code.matchAll(KEY_AND_VALUE)].map(([, double, single, bare]) => double ?? single ?? bare));
  const [value] = values;
  if (value && values.size === 1) return { kind: "set", value };
  return TRACE.test(code) ? { kind: "garbled", where: name } : UNSET;
}
