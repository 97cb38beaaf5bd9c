import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RunResult } from "../../domain/journal/values.ts";
import type { AgentSettings } from "../../domain/settings.ts";
import type { AgentReport, AgentRequest } from "../../ports/agent.ts";
import type { Adapter, Run } from "../adapter.ts";
import { lasting, quoting } from "../outage.ts";
import { parseJsonLine } from "../output.ts";
import {
  type AgentContext,
  type ProgramEnd,
  type Progress,
  providerOf,
  resultWithoutAnswer,
  runProgram,
  unlessStopped,
} from "../program.ts";
import { problemOf, repairPrompt, stillInvalid } from "../repair.ts";
import { eventSchema, transcriptOf } from "./events.ts";
import { codexCommand, codexEnvironment } from "./invocation.ts";
import { codexLogin } from "./login.ts";
import { codexProvider } from "./provider.ts";
import { strictSchema } from "./strict-schema.ts";
import { Turn } from "./turn.ts";

const INSTALL_HINT = "Install Codex with `npm install -g @openai/codex`, or give its path as the agent's `command`.";

export function createCodexAgent(agent: AgentSettings, context: AgentContext): Adapter {
  const env = codexEnvironment(agent, context);

  async function runTurns(request: Run, schemaFile: string): Promise<AgentReport> {
    const command = [...(await codexCommand(agent, request, context)), "--output-schema", schemaFile];
    const provider = context.settings.network.allow && codexProvider(agent.command ?? [], env);
    const access = { env, login: await codexLogin(env), provider, readable: [schemaFile] };

    async function runTurn(input: string, ...args: string[]): Promise<{ turn: Turn; end: ProgramEnd }> {
      const turn = new Turn(Date.now);
      const onOutput = (line: string): Progress => {
        const event = parseJsonLine(eventSchema, line);
        if (event) {
          turn.add(event);
          for (const piece of transcriptOf(event)) request.onTranscript(piece);
        }
        return turn.progress();
      };
      const argv = [...command, ...args, "-"];
      return { turn, end: await runProgram({ ...access, argv, input, onOutput }, request, context) };
    }

    const problemIn = (result: RunResult): string | undefined =>
      result.kind === "answer" ? problemOf(result.answer, request) : undefined;

    const first = await runTurn(request.prompt, ...request.images.map(({ path }) => `--image=${path}`));
    const { thread, usage = {} } = first.turn;
    const result = first.turn.result() ?? resultWithoutOutcome(first.end, thread);
    const problem = problemIn(result);
    if (problem === undefined) return { result, usage };
    if (thread === undefined) return { result: stillInvalid(problem), usage };

    const prompt = repairPrompt(problem);
    request.onTranscript({ kind: "prompt", text: prompt });
    const second = await runTurn(prompt, "resume", thread);
    const repaired = second.turn.result() ?? resultWithoutAnswer(second.end, INSTALL_HINT);
    const remaining = problemIn(repaired);
    return { result: remaining === undefined ? repaired : stillInvalid(remaining), usage: second.turn.usage ?? usage };
  }

  async function run(request: Run): Promise<AgentReport> {
    const { result, usage } = await withSchemaFile(request, (file) => runTurns(request, file));
    return { result: unlessStopped(result, request), usage };
  }

  return { provider: providerOf(agent), showsImages: true, run };
}

/** If the CLI exits before it starts a thread, its login or settings are broken. That is not the failure. */
function resultWithoutOutcome(end: ProgramEnd, thread: string | undefined): RunResult {
  if (thread !== undefined || end.ending.kind !== "exited") return resultWithoutAnswer(end, INSTALL_HINT);
  const outage = lasting(
    "Check OPENAI_API_KEY or run `codex login`, and check Codex's config.toml.",
    "Codex did not start.",
  );
  return quoting(outage, end.stderrTail.split("\n").slice(-3).join(" "));
}

async function withSchemaFile<T>({ schema }: AgentRequest, use: (file: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "hydraflow-codex-"));
  try {
    const file = join(folder, "schema.json");
    await writeFile(file, JSON.stringify(strictSchema(schema)));
    return await use(file);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
