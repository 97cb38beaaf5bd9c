import { z } from "zod";
import type { RunResult } from "../../domain/journal/values.ts";
import type { AgentSettings } from "../../domain/settings.ts";
import type { AgentReport } from "../../ports/agent.ts";
import { buildEnvironment } from "../../process/environment.ts";
import type { Adapter, Run } from "../adapter.ts";
import { parseJsonLine } from "../output.ts";
import {
  type AgentContext,
  type ProgramEnd,
  type Progress,
  providerOf,
  resultWithoutAnswer,
  runProgram,
} from "../program.ts";

/** EX_TEMPFAIL in sysexits.h. */
const UNAVAILABLE_STATUS = 75;
const INSTALL_HINT = "Check `command` in the agent's settings. A relative path is read from the issue's workspace.";

const figure = z.number().nonnegative().optional().catch(undefined);
const lastLineSchema = z.object({
  answer: z.unknown().optional(),
  cost_usd: figure,
  input_tokens: figure,
  output_tokens: figure,
});

/** Any program that reads one JSON request and prints its answer last. */
export function createCommandAgent(agent: AgentSettings, context: AgentContext): Adapter {
  const { settings, env: source } = context;
  const argv = agent.command ?? [];
  const env = buildEnvironment(source, { names: [...agent.env, ...settings.workspace.env] });

  async function run(request: Run): Promise<AgentReport> {
    const { role, issue, prompt, schema, writable, mayRun: may_run = false, budgetUsd: budget_usd } = request;
    const attachments = (request.attachments ?? []).map(({ name, path }) => ({ name, path }));
    const mcp_servers = request.servers.map(({ name, command, args }) => ({ name, command, args }));
    const task = { protocol: 1, role, issue, prompt, attachments, mcp_servers, schema, writable, may_run, budget_usd };
    const input = `${JSON.stringify(task)}\n`;
    let last: z.infer<typeof lastLineSchema> | undefined;
    const onOutput = (line: string): Progress => {
      last = parseJsonLine(lastLineSchema, line);
      request.onTranscript({ kind: "text", text: line });
      return last?.answer === undefined ? "working" : "finished";
    };
    const end = await runProgram({ argv, env, input, onOutput }, request, context);
    const usage = { costUsd: last?.cost_usd, inputTokens: last?.input_tokens, outputTokens: last?.output_tokens };
    return { result: resultOf(end, last?.answer), usage };
  }

  return { provider: providerOf(agent), showsImages: false, run };
}

function resultOf(end: ProgramEnd, answer: unknown): RunResult {
  const { ending, stderrTail } = end;
  if (ending.kind === "exited" && ending.code === UNAVAILABLE_STATUS) {
    return { kind: "unavailable", reason: stderrTail || "The agent says that its provider is unavailable." };
  }
  const crashed = ending.kind === "signalled" || (ending.kind === "exited" && ending.code !== 0);
  if (answer !== undefined && !crashed) return { kind: "answer", answer };
  if (ending.kind === "exited" && !crashed) {
    return { kind: "failed", reason: 'The agent gave no answer: its last line of output must be {"answer": {…}}.' };
  }
  return resultWithoutAnswer(end, INSTALL_HINT);
}
