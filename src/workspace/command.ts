import type { Settings } from "../domain/settings.ts";
import type { CommandResult } from "../ports/workspace.ts";
import { buildEnvironment, type Environment } from "../process/environment.ts";
import { describeEnding, runProcess } from "../process/run.ts";

const KEPT_CHARACTERS = 16_000;

interface CommandRequest {
  name: "setup_command" | "check_command" | "teardown_command";
  issue: number;
  directory: string;
  settings: Settings;
  env: Environment;
  signal: AbortSignal;
}

/** Runs one of the repository's commands. One that is unset passes. */
export async function runCommand(request: CommandRequest): Promise<CommandResult> {
  const { name, settings } = request;
  const command = settings[name];
  if (command === undefined) return { passed: true, output: "" };
  let output = "";
  const ending = await runProcess({
    argv: ["sh", "-c", command],
    directory: request.directory,
    env: { ...buildEnvironment(request.env, { names: settings.workspace.env }), ISSUE_NUMBER: String(request.issue) },
    signal: request.signal,
    timeoutMs: settings.check_timeout * 1000,
    onLine: (_stream, line) => {
      output += `${line}\n`;
      if (output.length > 2 * KEPT_CHARACTERS) output = output.slice(-KEPT_CHARACTERS);
    },
  });
  const passed = ending.kind === "exited" && ending.code === 0;
  const verdict = passed ? "" : `${name} ${describeEnding(ending)}.`;
  return { passed, output: output.slice(-KEPT_CHARACTERS) + verdict };
}
