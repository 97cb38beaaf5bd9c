import { parseDotenv } from "./dotenv.ts";
import { PYTHON_VARIABLES, pythonVariableWarning } from "./python-variables.ts";
import { PREFIX } from "./variables.ts";

/**
 * Warnings about the variables in a `.env` that lack our prefix. There are none unless the file is evidently the Python
 * HydraFlow's: it names one of that program's own variables, if only in a comment, and sets none that it never used.
 */
export function unprefixedWarnings(text: string): string[] {
  const named = text.match(new RegExp(`\\b${PREFIX}\\w+`, "g")) ?? [];
  if (!named.some((name) => PYTHON_VARIABLES.has(name))) return [];
  const others = parseDotenv(text).filter(({ name, value }) => !name.startsWith(PREFIX) && value !== undefined);
  if (!others.every(({ name }) => PYTHON_VARIABLES.has(name))) return [];
  return others.map(({ name, where }) => `${where}: ${pythonVariableWarning(name)}`);
}
