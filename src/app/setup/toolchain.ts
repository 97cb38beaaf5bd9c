import { traceCommand } from "../../domain/commands/trace-command.ts";
import { FLAW_TEXT, flawsOf, workOf } from "./command-flaws.ts";
import type { ProjectFiles } from "./project-files.ts";

/** How one language's tools set a folder up and check it. */
export interface Toolchain {
  setup?: string | undefined;
  /** Builds, linters and type checks, in the order in which they run. */
  checks?: readonly string[];
  tests: readonly string[];
  /** Runs the test files given as `{files}`. */
  testFiles?: string | undefined;
  /** Matches a command, in a Makefile or a script, that runs these same tests. */
  runner?: RegExp;
  /** Wraps a command so that it finds what `setup` installed, as `uv run` does. */
  wrap?(command: string): string;
}

/** `notes` collects explanations for the user, such as why a script was left out. */
export type DetectToolchain = (files: ProjectFiles, notes: Set<string>) => Toolchain | undefined;

/** For each part of a check, the usual names of its script or target, best first. A colon may also be a dash. */
export const TASK_NAMES = {
  lint: ["lint:ci", "lint", "lint:check", "check:lint"],
  format: ["format:check", "check:format", "fmt:check", "prettier:check"],
  types: ["typecheck", "type:check", "types:check", "check:types", "test:types", "tsc"],
  whole: ["check", "check:all", "verify", "validate"],
  test: ["test:ci", "ci:test", "test", "test:run", "test:once", "test:unit", "tests", "test:all", "test:coverage"],
} as const;

const PLACEHOLDER = /\bno tests?\b|\bnot? .*\byet\b|\btodo\b/i;

/** The command for the first of these tasks that exists, and can pass without changing anything. */
export function firstUsable(
  names: readonly string[],
  commandFor: (name: string) => string | undefined,
  files: ProjectFiles,
  notes: Set<string>,
): string | undefined {
  const spellings = new Set(names.flatMap((name) => [name, name.replace(":", "-")]));
  // A task that only prints something is the last resort.
  let noOp: string | undefined;
  for (const command of [...spellings].flatMap((name) => commandFor(name) ?? [])) {
    const trace = traceCommand(command, files);
    const [flaw] = flawsOf(trace);
    if (flaw) notes.add(`\`${command}\` is left out, as \`${flaw.command}\` ${FLAW_TEXT[flaw.kind]}.`);
    else if (workOf(trace).length > 0) return command;
    else if (!trace.some(({ words }) => PLACEHOLDER.test(words.join(" ")))) noOp ??= command;
  }
  return noOp;
}
