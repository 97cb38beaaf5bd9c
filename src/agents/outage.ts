import type { RunResult } from "../domain/journal/values.ts";

export type Outage = Extract<RunResult, { kind: "unavailable" }>;

/** An outage that ends by itself, such as a rate limit. */
export function passing(reason: string): Outage {
  return { kind: "unavailable", reason };
}

/** An outage that only a person can end. The step comes first, since a notice shows only the start of the reason. */
export function lasting(step: string, problem: string): Outage {
  return { kind: "unavailable", reason: `${step} ${problem}`, lasting: true };
}

/** Adds the provider's own words. */
export function quoting(outage: Outage, words: string): Outage {
  return { ...outage, reason: `${outage.reason} ${words}`.trim() };
}

/** Errors that one issue's prompt, files or conversation cause. To pause for these would hold up every other issue. */
const ABOUT_THE_REQUEST =
  /(prompt|input|request|payload|message)( \w+)? (is )?too (long|large)|context.(window|length)|input token count|(max|maximum).output.tokens|output token maximum|content.(filter|policy|management)|usage polic|\bimages?\b/i;

export function isAboutTheRequest(message: string): boolean {
  return ABOUT_THE_REQUEST.test(message);
}

/** A run that ended in an error report of the program's, other than a known outage. */
export function gaveUp(program: "Claude Code" | "Codex" | "The agent", words: string): RunResult {
  return { kind: "failed", reason: `${program} gave up: ${words}` };
}

/** The words of such a report, unless they put the fault in the request. */
export function unexplainedError(result: RunResult): string | undefined {
  const words =
    result.kind === "failed" ? /^(?:Claude Code|Codex|The agent) gave up: (.*)/s.exec(result.reason)?.[1] : undefined;
  return words === undefined || isAboutTheRequest(words) ? undefined : words;
}
