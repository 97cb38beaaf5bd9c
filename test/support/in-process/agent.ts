import type { RunResult } from "../../../src/domain/journal/values.ts";
import type { Agent, AgentReport, AgentRequest } from "../../../src/ports/agent.ts";
import type { Call, Raw, ScriptedAgent } from "../scripted-agent.ts";

const STOPPED: AgentReport = { result: { kind: "stopped" }, usage: {} };
const UNAVAILABLE_STATUS = 75;
/** Only this agent knows it: a `command` agent cannot say that an outage will last. */
export const SIGNED_OUT_STATUS = 77;
/** The MCP server that the output names cannot be used. */
export const SERVER_DOWN_STATUS = 78;

/** The scripted agent behind the port, with no process. Its calls have no `env`. */
export function inProcessAgent(
  { answer }: ScriptedAgent,
  filesOf: (request: AgentRequest) => Pick<Call, "read" | "write" | "remove">,
): Agent {
  return {
    provider: "scripted",
    async run(request) {
      const {
        role,
        issue,
        prompt,
        attachments = [],
        writable,
        mayRun: may_run = false,
        directory,
        budgetUsd: budget_usd,
        signal,
      } = request;
      if (signal.aborted) return STOPPED;
      const ended = new Promise<undefined>((resolve) => signal.addEventListener("abort", () => resolve(undefined)));
      const call = {
        role,
        issue,
        prompt,
        attachments,
        writable,
        may_run,
        directory,
        budget_usd,
        withoutServers: request.withoutServers,
        env: {},
        ended,
        ...filesOf(request),
      };
      const output = await Promise.race([ended, answer(call)]);
      return output ? report(output, request) : STOPPED;
    },
  };
}

/** Reads the output as that of a `command` agent, so that one script serves both worlds. */
function report({ stdout, exit }: Raw, { onTranscript }: AgentRequest): AgentReport {
  const lines = stdout.split("\n").filter(Boolean);
  for (const text of lines) onTranscript({ kind: "text", text });
  const last = lines.at(-1);
  const { answer, cost_usd, input_tokens, output_tokens } = last?.startsWith("{") ? JSON.parse(last) : {};
  const usage = { costUsd: cost_usd, inputTokens: input_tokens, outputTokens: output_tokens };
  return { result: resultOf(exit, answer, last), usage };
}

function resultOf(exit: number, answer: unknown, server?: string): RunResult {
  if (exit === SERVER_DOWN_STATUS) return { kind: "unavailable", reason: "Install it.", lasting: true, server };
  if (exit === UNAVAILABLE_STATUS) return { kind: "unavailable", reason: "The provider is down." };
  if (exit === SIGNED_OUT_STATUS) return { kind: "unavailable", reason: "Log in again.", lasting: true };
  return exit === 0 && answer !== undefined
    ? { kind: "answer", answer }
    : { kind: "failed", reason: "No answer came." };
}
