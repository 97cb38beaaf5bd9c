import { oneLine } from "../domain/text/format.ts";
import type { Invocation } from "../network/provider.ts";
import { readIfPossible } from "../process/paths.ts";
import { describeEnding, type Ending, runProcess } from "../process/run.ts";

export interface Outcome {
  ending: Ending;
  /** Both streams. */
  lines: readonly string[];
}

/** What the search for a sandbox asks of the machine. */
export interface Machine {
  platform: NodeJS.Platform;
  /** Trimmed. Undefined if the file is missing or closed to us. */
  read(path: string): string | undefined;
  run(invocation: Invocation): Promise<Outcome>;
}

const PROBE_MS = 20_000;

export const THIS_MACHINE: Machine = {
  platform: process.platform,
  read: (path: string): string | undefined => readIfPossible(path)?.trim(),
  run: runProbe,
};

/** Runs a program that should end at once and print little. */
export async function runProbe({ argv, env }: Invocation, directory = "/"): Promise<Outcome> {
  const lines: string[] = [];
  const ending = await runProcess({
    ...{ argv, env, directory },
    signal: new AbortController().signal,
    timeoutMs: PROBE_MS,
    onLine: (_stream, line) => void lines.push(line),
  });
  return { ending, lines };
}

/** Completes a sentence whose subject is the program. Undefined if it succeeded. */
export function failureOf({ ending, lines }: Outcome): string | undefined {
  if (ending.kind === "exited" && ending.code === 0) return undefined;
  if (ending.kind === "unstartable" || lines.length === 0) return describeEnding(ending);
  return `${describeEnding(ending)}, and said "${oneLine(lines.join(" "), 400)}"`;
}
