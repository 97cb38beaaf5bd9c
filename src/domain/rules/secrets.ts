import { filesAdding } from "./patch.ts";

const REDACTED = "[redacted]";

/** A shorter value would match ordinary words. */
const MIN_LENGTH = 8;

/** Well-known shapes of credential, for those that we were never told of. */
const SHAPES =
  /\b(?:gh[pousr]_[A-Za-z\d]{36,255}|github_pat_\w{22,255}|sk-(?:ant|proj)-[\w-]{20,255}|AKIA[A-Z\d]{16}\b|AIza[\w-]{35}|xox[abprs]-[\w-]{10,255})|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w+/=\s\\]{0,8000}/g;

/** Each secret as it is, and as a program is likely to print it. Longest first, so that none is left half removed. */
export function spellingsOf(secrets: readonly string[]): string[] {
  const lines = secrets.flatMap((secret) => secret.split(/\r?\n/)).map((line) => line.trim());
  const spellings = lines
    .filter((line) => line.length >= MIN_LENGTH && !line.startsWith("-----"))
    .flatMap((line) => [
      line,
      Buffer.from(line).toString("base64").replace(/.?=+$/, ""),
      JSON.stringify(line).slice(1, -1),
    ]);
  return [...new Set(spellings)].sort((one, other) => other.length - one.length);
}

export function redact(text: string, spellings: readonly string[]): string {
  return spellings.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text).replace(SHAPES, REDACTED);
}

/** The same JSON value, with every string in it redacted. */
export function redactAll(value: unknown, spellings: readonly string[]): unknown {
  if (typeof value === "string") return redact(value, spellings);
  if (Array.isArray(value)) return value.map((item) => redactAll(item, spellings));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, redactAll(field, spellings)]));
}

/** The files in which a patch adds one of our secrets. Shapes do not count here: tests are full of made-up keys. */
export function filesWithSecrets(patch: string, spellings: readonly string[]): string[] {
  const holds = (text: string): boolean => spellings.some((secret) => text.includes(secret));
  return filesAdding(patch, holds).map((path) => redact(path, spellings));
}
