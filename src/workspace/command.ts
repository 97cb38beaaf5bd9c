import { stripVTControlCharacters } from "node:util";
import { describeRefusal, withRefusals } from "../domain/network.ts";
import { withFiles } from "../domain/proof/experiments.ts";
import { portsRefusedIn, Refusals } from "../network/refusals.ts";
import type { CheckCommand, CommandResult } from "../ports/workspace.ts";
import { buildEnvironment, sharableVariables } from "../process/environment.ts";
import { describeEnding, runProcess } from "../process/run.ts";
import type { WorkspaceContext } from "./context.ts";

const KEPT_CHARACTERS = 16_000;

export type CommandName = CheckCommand | "teardown_command";

export interface CommandRequest {
  name: CommandName;
  /** For `test_command`. */
  files?: readonly string[];
  /** What the set-up before it was refused. It may have gone on without something that this command needs. */
  refusedBefore?: readonly string[];
  issue: number;
  directory: string;
  inCheck: boolean;
  signal: AbortSignal;
}

/** Runs one of the repository's commands. One that is unset passes. */
export async function runCommand(context: WorkspaceContext, request: CommandRequest): Promise<CommandResult> {
  const { settings } = context;
  const { name, directory, refusedBefore = [] } = request;
  const command = settings[name];
  if (command === undefined) return { passed: true, output: "", refused: request.refusedBefore };
  let output = "";
  const localPorts = new Set<number>();
  const refusals = new Refusals(settings.network.allow);
  const { argv, env, release } = await (await context.sandbox()).confine({
    argv: ["sh", "-c", name === "test_command" ? withFiles(command, request.files ?? []) : command],
    env: {
      ...buildEnvironment(sharableVariables(context.env, settings), { names: settings.workspace.env }),
      ISSUE_NUMBER: String(request.issue),
      BASE_BRANCH: context.branches.base,
    },
    directory,
    writable: true,
    inCheck: request.inCheck,
    onRefused: (entry) => refusals.add(entry),
  });
  const ending = await runProcess({
    argv,
    env,
    directory,
    signal: request.signal,
    timeoutMs: settings.check_timeout * 1000,
    onLine: (_stream, line) => {
      // Many tools colour their output when CI is set, and the codes would crowd out the text.
      const text = stripVTControlCharacters(line);
      for (const port of portsRefusedIn(text)) localPorts.add(port);
      output += `${text}\n`;
      if (output.length > 2 * KEPT_CHARACTERS) output = output.slice(-KEPT_CHARACTERS);
    },
  }).finally(release);
  const passed = ending.kind === "exited" && ending.code === 0;
  if (!passed) refusals.addLocalPorts([...localPorts]);
  const refused = [...new Set([...refusedBefore, ...refusals.entries])];
  // No teardown fails anything, and its issue may be finished, so only the log can tell of it.
  if (name === "teardown_command") {
    for (const entry of refused) context.log.warn(`${name} of #${request.issue}: ${describeRefusal(entry)}`);
  }
  const verdict = passed ? "" : withRefusals(`${name} ${describeEnding(ending)}.`, refused);
  return { passed, output: output.slice(-KEPT_CHARACTERS) + verdict, ...(refused.length > 0 && { refused }) };
}
