import { type Event, eventSchema } from "../journal/events.ts";
import { filesAdding } from "./patch.ts";

const REDACTED = "[redacted]";

/** A shorter value would match ordinary words. */
const MIN_LENGTH = 8;

/** Well-known shapes of credential, to catch those that are not in our settings. */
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
      encodeURIComponent(line),
    ]);
  return [...new Set(spellings)].sort((one, other) => other.length - one.length);
}

export function redact(text: string, spellings: readonly string[]): string {
  return spellings.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text).replace(SHAPES, REDACTED);
}

/** The same JSON value, with every string in it redacted but those in the fields named in `kept`. */
export function redactAll(value: unknown, spellings: readonly string[], kept?: ReadonlySet<string>): unknown {
  if (typeof value === "string") return redact(value, spellings);
  if (Array.isArray(value)) return value.map((item) => redactAll(item, spellings, kept));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [
      key,
      typeof field === "string" && kept?.has(key) ? field : redactAll(field, spellings, kept),
    ]),
  );
}

/** The fields of events that a replay looks things up by. They hold ids, names and fixed words, and never free text. */
const IDENTIFIERS: ReadonlySet<string> = new Set([
  ...["type", "kind", "to", "for", "cause", "cycle", "state", "source", "role", "activity", "helper"],
  ...["outcome", "verdict", "key", "id", "need", "version", "fingerprint", "machine", "name", "label"],
  ...["commit", "base", "mergeBase", "head", "branch", "author", "actor", "by", "owner", "agent", "scope"],
  ...["from", "thread", "of"],
]);

/** The event as it is stored. All that is posted comes from the journal, so this clears comments and pull requests too. */
export function redactEvent(event: Event, spellings: readonly string[]): Event {
  // These are compared with the forge, where people have published them already.
  if (event.type === "recorded" || event.type === "observed" || event.type === "matched") return event;
  return eventSchema.parse(redactAll(event, spellings, IDENTIFIERS));
}

/** The files in which a patch adds one of our secrets. Shapes do not count here: tests are full of made-up keys. */
export function filesWithSecrets(patch: string, spellings: readonly string[]): string[] {
  const holds = (text: string): boolean => spellings.some((secret) => text.includes(secret));
  return filesAdding(patch, holds).map((path) => redact(path, spellings));
}
