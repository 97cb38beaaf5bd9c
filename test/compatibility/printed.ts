import { createHash } from "node:crypto";
import { toPlaceholders } from "./placeholders.ts";
import type { Row, Site } from "./site.ts";

/** What was printed, by command, and at what time. */
export interface Printed {
  at: number;
  "status --all": { issues: Row[] };
  [command: string]: unknown;
}

/** Prompts are in the database's dump already, so a digest stands for each. */
function abridge(key: string, value: unknown) {
  if (key !== "text" || typeof value !== "string" || value.length < 400) return value;
  return `sha256:${createHash("sha256").update(value).digest("hex").slice(0, 16)}`;
}

/** The JSON of every command that only reads, with the clock stopped at `at`. */
export async function printAll(site: Site, issues: Row[], at: number): Promise<Printed> {
  const ofIssue = ({ number }: Row) => ["issue show", "explain", "logs", "diff"].map((name) => `${name} ${number}`);
  const commands = ["status --all", "inbox", "report --days 2", ...issues.flatMap(ofIssue)];
  const values = await site.json(
    commands.map((command) => command.split(" ")),
    { CLOCK_STOPPED_AT: String(at) },
  );
  const text = JSON.stringify({ at, ...Object.fromEntries(commands.map((command, n) => [command, values[n]])) });
  return JSON.parse(toPlaceholders(site, text), abridge);
}
