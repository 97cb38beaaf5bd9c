import { parseDotenv, readDotenv } from "./dotenv.ts";
import type { Decoding } from "./encoding.ts";
import { isPythonVariable, pythonVariableWarning } from "./python-variables.ts";
import { fieldsOf, isFlat, type Shape } from "./shape.ts";
import { type Diagnostics, retiredKeyWarning, type Source } from "./source.ts";
import { suggestion } from "./suggestion.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

interface Variable {
  name: string;
  value: string;
  where: string;
}

export const PREFIX = "HYDRAFLOW_";
const ENVIRONMENT_ONLY = ["HOME", "TOKEN", "WEBHOOK_SECRET", "DASHBOARD_TOKEN", "APP_ID", "APP_KEY", "STATE_KEY"].map(
  variableOf,
);

function variableOf(key: string): string {
  return PREFIX + key.toUpperCase();
}

export function environmentVariables(env: Environment): Variable[] {
  return Object.entries(env).flatMap(([name, value]) =>
    name.startsWith(PREFIX) && value !== undefined ? { name, value, where: `variable ${name}` } : [],
  );
}

export async function dotenvVariables(root: string, decoding: Decoding, diagnostics: Diagnostics): Promise<Variable[]> {
  const variables = new Map<string, Variable>();
  for (const { name, value, where } of parseDotenv(await readDotenv(root, decoding))) {
    if (!name.startsWith(PREFIX)) continue;
    // The Python HydraFlow's variables are ignored, so it does not matter how they are written.
    const matters = !isPythonVariable(name, value);
    if (matters && value === undefined) {
      diagnostics.problems.push(`${where}: write NAME=value, or NAME="value" with a pair of straight quotes.`);
      continue;
    }
    if (matters && variables.has(name)) {
      diagnostics.warnings.push(`${where}: it is set more than once, and the last line counts.`);
    }
    variables.set(name, { name, value: value ?? "", where });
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
    if (valid.includes(name) && !isPythonVariable(name, value)) {
      values[key] = value;
      places.set(key, where);
    } else if (!ENVIRONMENT_ONLY.includes(name)) {
      const group = [...fields].find(([other, field]) => !isFlat(field) && `${key}_`.startsWith(`${other}_`));
      // Without the prefix, which would make any two names look alike.
      const known = [...valid, ...ENVIRONMENT_ONLY].map((other) => other.slice(PREFIX.length));
      const advice = suggestion(key, known, PREFIX);
      const note = group ? ` The keys of ${group[0]} are set in hydraflow.yaml only.` : "";
      const warning = retiredKeyWarning(key) ?? pythonVariableWarning(name);
      diagnostics.warnings.push(`${where}: ${warning ?? `it is unknown, and is ignored.${advice}${note}`}`);
    }
  }
  return { values, locate: (path) => places.get(path[0]) ?? "the environment" };
}
