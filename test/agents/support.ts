import { createAgent } from "../../src/agents/index.ts";
import { answerSchema } from "../../src/domain/answers.ts";
import { settingsSchema } from "../../src/domain/settings.ts";
import type { AgentRequest, TranscriptLine } from "../../src/ports/agent.ts";
import type { Environment } from "../../src/process/environment.ts";
import { NO_SANDBOX } from "../../src/sandbox/sandbox.ts";
import { scratchFolder } from "../process/support.ts";

export async function runAgent(rawSettings: object, env: Environment, request: Partial<AgentRequest> = {}) {
  const settings = settingsSchema.parse(rawSettings);
  const transcript: TranscriptLine[] = [];
  const report = await (await createAgent(settings.agent, { settings, env, sandbox: NO_SANDBOX })).run({
    role: "implement",
    issue: { number: 7, title: "Greet" },
    prompt: "Add a greeting.",
    schema: answerSchema("implement"),
    writable: true,
    directory: request.directory ?? scratchFolder(),
    signal: new AbortController().signal,
    onTranscript: (line) => transcript.push(line),
    ...request,
  });
  return { ...report, transcript };
}
