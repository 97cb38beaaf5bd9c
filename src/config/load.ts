import type { z } from "zod";
import { type Settings, settingsSchema } from "../domain/settings.ts";
import { coerce } from "./coerce.ts";
import type { Decoding } from "./encoding.ts";
import { hintFor } from "./hints.ts";
import { readSettingsFile } from "./settings-file.ts";
import { childOf, choicesOf, dotted, expectation, fieldsOf, type Shape, settingsShape, typeOf } from "./shape.ts";
import { type Diagnostics, describeValue, SettingsError, type Source } from "./source.ts";
import { assertNoStraySettings } from "./stray-settings.ts";
import { suggestion } from "./suggestion.ts";
import { dotenvVariables, type Environment, environmentVariables, sourceOfVariables } from "./variables.ts";

interface SettingsRequest {
  /** The root of the checkout. */
  root: string;
  /** Where the command runs, if that may be below the root. */
  cwd?: string;
  /** Read instead of `hydraflow.yaml`. A relative path starts at the current folder. */
  configFile?: string;
  /** From `--encoding`. */
  encoding?: string;
  env: Environment;
}

interface LoadedSettings {
  settings: Settings;
  warnings: string[];
  /** The environment, plus the `HYDRAFLOW_*` lines of `.env` that it does not override. */
  env: Environment;
}

/** The environment beats `.env`, which beats the file. Throws one UsageError that lists every problem. */
export async function loadSettings({ root, cwd, configFile, encoding, env }: SettingsRequest): Promise<LoadedSettings> {
  if (configFile === undefined && cwd !== undefined) assertNoStraySettings(root, cwd);
  const shape = settingsShape();
  const diagnostics: Diagnostics = { problems: [], warnings: [] };
  // `--encoding` may be meant for an import, so settings that are saved as UTF-8 are still read as that.
  const decoding: Decoding = { fallback: encoding, warn: (message) => diagnostics.warnings.push(message) };
  const file = await readSettingsFile(root, configFile, decoding, diagnostics);
  const variables = [await dotenvVariables(root, decoding, diagnostics), environmentVariables(env)];
  const sources = [...(file ? [file] : []), ...variables.map((each) => sourceOfVariables(each, shape, diagnostics))];

  const values: Record<string, unknown> = {};
  const origins = new Map<PropertyKey | undefined, Source>();
  for (const source of sources) {
    for (const [key, value] of Object.entries(coerce(source, shape, diagnostics))) {
      values[key] = value;
      origins.set(key, source);
    }
  }

  const result = settingsSchema.safeParse(values, { reportInput: true });
  for (const issue of result.error?.issues ?? []) {
    const where = origins.get(issue.path[0])?.locate(issue.path) ?? "settings";
    diagnostics.problems.push(`${where}: ${describe(issue, shape)}`);
  }
  if (!result.success || diagnostics.problems.length > 0) throw new SettingsError(diagnostics);

  const merged = { ...env };
  for (const { name, value } of variables.flat()) merged[name] = value || merged[name];
  return { settings: result.data, warnings: diagnostics.warnings, env: merged };
}

function describe(issue: z.core.$ZodIssue, root: Shape): string {
  const key = dotted(issue.path);
  if (issue.code === "invalid_format" && issue.format === "url" && issue.path.at(-1) !== "database_url") {
    return `${key}: ${issue.message}. Give the whole address, starting with https:// or http://.`;
  }
  if (issue.code === "custom" || issue.code === "invalid_format" || issue.code === "unrecognized_keys") {
    return `${key}: ${issue.message}.`;
  }
  const shape = issue.path.reduce(childOf, root);
  const wanted = `${key} must be ${expectation(shape)}`;
  // A union reports the group around the key as its input.
  if (issue.code === "invalid_union") return `${wanted}.`;
  if (issue.input === undefined) return `${wanted}, and is missing.`;
  return `${wanted}, not ${describeValue(issue.input)}.${hintFor(issue.path) ?? advice(issue.input, shape)}`;
}

function advice(input: unknown, shape: Shape): string {
  const choices = choicesOf(shape);
  if (typeof input === "string" && choices.length > 1) return suggestion(input, choices);
  if (typeof input === "string" && choicesOf(childOf(shape, "kind")).includes(input.toLowerCase())) {
    return ` Write it as {kind: ${input.toLowerCase()}}.`;
  }
  if (typeof input === "string" && fieldsOf(shape).has("all")) return " For every role, write it as {all: TEXT}.";
  const readAsStructure = typeOf(shape) === "string" && typeof input === "object" && input !== null;
  if (!readAsStructure || choices.length > 0) return "";
  return " Put text that holds brackets or a colon in quotes, and start text of several lines with |.";
}
