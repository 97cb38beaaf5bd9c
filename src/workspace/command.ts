import type { Settings } from "../domain/settings.ts";
import type { CommandResult } from "../ports/workspace.ts";
import { buildEnvironment, type Environment } from "../process/environment.ts";
import { withoutForgeToken } from "../process/forge-token.ts";
import { describeEnding, runProcess } from "../process/run.ts";
import type { Sandbox } from "../process/sandbox.ts";

const KEPT_CHARACTERS = 16_000;

interface CommandRequest {
  name: "setup_command" | "check_command" | "teardown_command";
  issue: number;
  directory: string;
  settings: Settings;
  env: Environment;
  sandbox: Sandbox;
  signal: AbortSignal;
}

/** Runs one of the repository's commands. One that is unset passes. */
export async function runCommand(request: CommandRequest): Promise<CommandResult> {
  const { name, settings, directory } = request;
  const command = settings[name];
  if (command === undefined) return { passed: true, output: "" };
  let output = "";
  const { argv, env, release } = await request.sandbox.confine({
    argv: ["sh", "-c", command],
    env: {
      ...buildEnvironment(withoutForgeToken(request.env, settings), { names: settings.workspace.env }),
      ISSUE_NUMBER: String(request.issue),
    },
    directory,
    writable: true,
  });
  const ending = await runProcess({
    argv,
    env,
    directory,
    signal: request.signal,
    timeoutMs: settings.check_timeout * 1000,
    onLine: (_stream, line) => {
      output += `${line}\n`;
      if (output.length > 2 * KEPT_CHARACTERS) output = output.slice(-KEPT_CHARACTERS);
    },
  }).finally(release);
  const passed = ending.kind === "exited" && ending.code === 0;
  const verdict = passed ? "" : `${name} ${describeEnding(ending)}.`;
  return { passed, output: output.slice(-KEPT_CHARACTERS) + verdict };
}
