import { createHash } from "node:crypto";
import { basename, dirname } from "node:path";
import { messageOf } from "../domain/errors.ts";
import type { RunResult } from "../domain/journal/values.ts";
import type { AgentSettings, Settings } from "../domain/settings.ts";
import { type AgentRequest, mayWrite } from "../ports/agent.ts";
import type { Environment } from "../process/environment.ts";
import { describeEnding, type Ending, type ProcessRequest, runProcess } from "../process/run.ts";
import type { Confinement, Sandbox } from "../sandbox/sandbox.ts";
import type { Run } from "./adapter.ts";
import { lasting } from "./outage.ts";

export interface AgentContext {
  /** The user's checkout, where MCP servers start. */
  root: string;
  settings: Settings;
  /** Our own environment. Each agent gets only an allowed subset. */
  env: Environment;
  sandbox: Sandbox;
}

/** `finished`: it has answered, and should now exit. `stuck`: waiting is pointless, so it is ended. */
export type Progress = "working" | "finished" | "stuck";

export interface Program
  extends Pick<ProcessRequest, "argv" | "env" | "input" | "askToExit">,
    Pick<Confinement, "login" | "readable" | "provider"> {
  /** Takes each line of standard output that is not blank. */
  onOutput(line: string): Progress;
}

export interface ProgramEnd {
  /** `stopped` also covers a program that we ended because it was finished or stuck. */
  ending: Ending | { kind: "broken"; reason: string };
  /** The end of standard error, which usually says why a program failed. */
  stderrTail: string;
}

const EXIT_GRACE_MS = 3000;
const STDERR_TAIL_LENGTH = 500;

/** Runs an agent's program within the time limits, and ends it if it doesn't exit after answering. */
export async function runProgram(
  program: Program,
  request: Run,
  { settings, sandbox }: AgentContext,
): Promise<ProgramEnd> {
  const controller = new AbortController();
  const end = (): void => controller.abort();
  if (request.signal.aborted) end();
  request.signal.addEventListener("abort", end);
  let grace: NodeJS.Timeout | undefined;
  let stderrTail = "";

  const onLine = (stream: "stdout" | "stderr", line: string): void => {
    if (line.trim() === "") return;
    if (stream === "stderr") {
      stderrTail = `${stderrTail}\n${line}`.slice(-STDERR_TAIL_LENGTH).trim();
      request.onTranscript({ kind: "note", text: line });
      return;
    }
    // Ignore what a finished program prints while we end it, so that this cannot replace its answer.
    if (grace && controller.signal.aborted) return;
    const progress = program.onOutput(line);
    if (progress === "stuck") end();
    if (progress === "finished") {
      grace ??= setTimeout(end, EXIT_GRACE_MS);
    } else {
      clearTimeout(grace);
      grace = undefined;
    }
  };

  try {
    const { argv, env, login, provider } = program;
    const { directory, attachments = [], servers, onRefused } = request;
    const readable = [
      ...(program.readable ?? []),
      ...attachments.map(({ path }) => path),
      ...servers.flatMap(({ command, socket }) => [command, socket]),
    ];
    const confined = await sandbox.confine({
      argv,
      env,
      login,
      readable,
      directory,
      writable: mayWrite(request),
      provider,
      onRefused,
    });
    const ending = await runProcess({
      argv: confined.argv,
      env: confined.env,
      input: program.input,
      askToExit: program.askToExit,
      directory,
      signal: controller.signal,
      timeoutMs: settings.agent_timeout * 1000,
      idleTimeoutMs: settings.agent_idle_timeout * 1000,
      onLine,
    }).finally(confined.release);
    return { ending, stderrTail };
  } catch (error) {
    return { ending: { kind: "broken", reason: messageOf(error) }, stderrTail };
  } finally {
    clearTimeout(grace);
    request.signal.removeEventListener("abort", end);
  }
}

/** The result of a run that gave no answer. `installHint` is shown if the program could not be started. */
export function resultWithoutAnswer({ ending, stderrTail }: ProgramEnd, installHint: string): RunResult {
  const failed = (what: string): RunResult => ({
    kind: "failed",
    reason: stderrTail ? `${what}\n${stderrTail}` : what,
  });
  switch (ending.kind) {
    case "stopped":
      return { kind: "stopped" };
    case "unstartable":
      return lasting(installHint, `The agent ${describeEnding(ending)}.`);
    case "broken":
      return failed(`The run's sandbox or transcript failed: ${ending.reason}`);
    case "timeout":
      return failed(`The agent ${describeEnding(ending)}. Raise agent_timeout if it needs longer.`);
    case "idle":
      return failed(`The agent ${describeEnding(ending)}. Raise agent_idle_timeout if it needs longer.`);
    default:
      return failed(`The agent ${describeEnding(ending)} and gave no answer.`);
  }
}

/** The folders that hold the attachments, for an agent that reads only where it is told that it may. */
export function attachmentFolders({ attachments = [] }: AgentRequest): string[] {
  return [...new Set(attachments.map(({ path }) => dirname(path)))];
}

/** If the run was aborted, any result but an answer becomes `stopped`. */
export function unlessStopped(result: RunResult, { signal }: AgentRequest): RunResult {
  return signal.aborted && result.kind !== "answer" ? { kind: "stopped" } : result;
}

/**
 * Names the provider. Agents share one environment, so two of a kind can use different accounts only through `command`.
 * The name is shown to people and arguments may hold a key, so the arguments are hashed.
 */
export function providerOf({ kind, command }: AgentSettings): string {
  if (command === undefined) return kind;
  const digest = createHash("sha256").update(JSON.stringify(command)).digest("hex").slice(0, 8);
  return `${kind}:${basename(command[0] ?? "")}:${digest}`;
}
