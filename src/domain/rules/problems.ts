import { kindOf, messageOf } from "../errors.ts";
import type { IssueState } from "../journal/state.ts";
import type { Problem } from "../journal/values.ts";
import { oneLine } from "../text/format.ts";
import { redact } from "./secrets.ts";

// A problem holds up many issues at once. A person hears of it once, and only when it will not pass by itself.

const MAX_TRIES = 5;
/** What five tries take with back-off. The forge is polled faster than that, and a blip is no news. */
const MAX_TRIES_MS = 30_000;
export const PATIENCE_MS = 900_000;

const SERVER_PREFIX = "mcp:";

/** The names of problems. A pause that a problem causes has the same one. */
export const scopes = {
  repository: (repo: string): string => `repository:${repo}`,
  provider: (provider: string): string => `provider:${provider}`,
  server: (repo: string, name: string): string => `${SERVER_PREFIX}${repo}:${name}`,
  setup: (repo: string, branch?: string): string =>
    branch === undefined ? `setup:${repo}` : `setup:${repo}:${branch}`,
  base: (repo: string, branch: string): string => `base:${repo}:${branch}`,
  ci: (repo: string, obstacle: string): string => `ci:${repo}:${obstacle}`,
  budget: (repo?: string): string => (repo === undefined ? "budget" : `budget:${repo}`),
};

export function isServerScope(scope: string | undefined): boolean {
  return scope?.startsWith(SERVER_PREFIX) ?? false;
}

/** Whether it is time to tell a person of something that has just failed again. */
export function needsPerson(failures: { lasting: boolean; count: number; since: number }, now: number): boolean {
  const { lasting, count, since } = failures;
  return lasting || now - since >= (count >= MAX_TRIES ? MAX_TRIES_MS : PATIENCE_MS);
}

/** The problem of a forge that answers and yet gets no further. It needs a person once that has lasted `patienceMs`. */
export function forgeStall(repo: string, { stay }: IssueState, now: number, patienceMs = PATIENCE_MS): Problem {
  const scope = scopes.repository(repo);
  const since = stay.problem?.for === "forge" && stay.problem.scope === scope ? stay.problem.since : now;
  return { for: "forge", scope, needsPerson: now - since >= patienceMs };
}

/** An error in words for the inbox. */
export function describeError(error: unknown, secrets: readonly string[]): string {
  const message = oneLine(redact(messageOf(error), secrets), 600);
  if (kindOf(error) !== "ours") return message;
  return `HydraFlow has hit a bug. Please report it, with the stack trace from the log: ${message}`;
}

/** An error in words for the log. */
export function errorForLog(error: unknown): string {
  return (kindOf(error) === "ours" && error instanceof Error && error.stack) || messageOf(error);
}
