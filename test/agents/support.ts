import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { createAgent } from "../../src/agents/index.ts";
import { answerSchema } from "../../src/domain/answers.ts";
import { settingsSchema } from "../../src/domain/settings.ts";
import type { AgentRequest, TranscriptLine } from "../../src/ports/agent.ts";
import type { Environment } from "../../src/process/environment.ts";
import { createBubblewrap } from "../../src/sandbox/bubblewrap.ts";
import { NO_SANDBOX } from "../../src/sandbox/sandbox.ts";
import { scratchFolder } from "../process/support.ts";
import { BUBBLEWRAP, findProgram } from "../support/programs.ts";

export async function runAgent(
  rawSettings: object,
  env: Environment,
  request: Partial<AgentRequest> = {},
  sandbox = NO_SANDBOX,
  root = scratchFolder(),
) {
  const settings = settingsSchema.parse(rawSettings);
  const transcript: TranscriptLine[] = [];
  const report = await (await createAgent(settings.agent, { root, settings, env, sandbox })).run({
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

/** The real sandbox, where this machine has one. */
export function sandboxFor(env: Environment) {
  const program = findProgram(BUBBLEWRAP);
  if (!program) return NO_SANDBOX;
  const [checkout, state] = [scratchFolder(), scratchFolder()];
  const paths = { env, home: env.HOME ?? scratchFolder(), checkout, state, cache: join(state, "cache") };
  return createBubblewrap(program, { ...paths, objects: [], alwaysHidden: [], allowed: [] });
}

/** Writes files as the pipeline lends them, each in a folder of its own. */
export function attach(files: Record<string, string | Uint8Array>) {
  const folder = scratchFolder();
  return Object.entries(files).map(([name, content], index) => {
    const path = join(folder, String(index + 1), name);
    mkdirSync(dirname(path));
    writeFileSync(path, content, { mode: 0o400 });
    return { name, path };
  });
}

export const MCP_SERVER = [process.execPath, fileURLToPath(new URL("../support/mcp-server.mjs", import.meta.url))];
export const MCP_SECRETS = { GLOSSARY_PASS: "glossary-4417", WIKI_PASS: "wiki-90210" };

/** The `mcp_servers` setting for one real server of each kind. They need `MCP_SECRETS`. */
export async function mcpServers() {
  const { serveOverHttp } = await import("../support/mcp-server.mjs");
  const { url, stop } = await serveOverHttp("authorization", `Bearer ${MCP_SECRETS.WIKI_PASS}`);
  onTestFinished(stop);
  return { glossary: { command: MCP_SERVER, env: ["GLOSSARY_PASS"] }, "team-wiki": { url, env: ["WIKI_PASS"] } };
}
