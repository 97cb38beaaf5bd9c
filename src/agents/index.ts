import { LastingError, messageOf } from "../domain/errors.ts";
import type { RunResult } from "../domain/journal/values.ts";
import { serversFor } from "../domain/mcp-settings.ts";
import { describeRefusal, withRefusals } from "../domain/network.ts";
import type { AgentSettings } from "../domain/settings.ts";
import { Refusals } from "../network/refusals.ts";
import type { Agent, AgentReport, AgentRequest, TranscriptLine } from "../ports/agent.ts";
import { sharableVariables } from "../process/environment.ts";
import type { Adapter, McpLink } from "./adapter.ts";
import { runWithImages } from "./image-run.ts";
import { withProbe } from "./probe.ts";
import { type AgentContext, unlessStopped } from "./program.ts";

type Factory = (agent: AgentSettings, context: AgentContext) => Adapter;

/** Imported lazily, so that only the agents in use are loaded. */
const ADAPTERS: Record<AgentSettings["kind"], () => Promise<Factory>> = {
  claude: async () => (await import("./claude/agent.ts")).createClaudeAgent,
  codex: async () => (await import("./codex/agent.ts")).createCodexAgent,
  acp: async () => (await import("./acp/agent.ts")).createAcpAgent,
  command: async () => (await import("./command/agent.ts")).createCommandAgent,
};

export async function createAgent(agent: AgentSettings, context: AgentContext): Promise<Agent> {
  const create = await ADAPTERS[agent.kind]();
  const created = create(agent, { ...context, env: sharableVariables(context.env, context.settings) });
  const adapter = { ...created, run: withProbe(created.run) };

  async function runWithServers(request: AgentRequest): Promise<AgentReport> {
    const start = (servers: readonly McpLink[]): Promise<AgentReport> => runWithImages(adapter, request, servers);
    try {
      if (serversFor(context.settings.mcp_servers, request).length === 0) return await start([]);
      const { withMcpServers } = await import("./mcp/relay.ts");
      return await withMcpServers(request, context, start);
    } catch (error) {
      const result: RunResult =
        error instanceof LastingError
          ? { kind: "unavailable", reason: error.message, lasting: true }
          : { kind: "failed", reason: `The agent could not be run: ${messageOf(error)}` };
      return { result: unlessStopped(result, request), usage: {} };
    }
  }

  /** Names each host that the network refused: in the transcript, and in the reason if the run gave no answer. */
  async function run(request: AgentRequest): Promise<AgentReport> {
    const refusals = new Refusals(context.settings.network.allow, (entry) => {
      request.onTranscript({ kind: "note", text: describeRefusal(entry) });
      request.onRefused?.(entry);
    });
    const onTranscript = (line: TranscriptLine): void => {
      request.onTranscript(line);
      if (line.kind !== "prompt") refusals.readOutput(line.text);
    };
    const { result, usage } = await runWithServers({
      ...request,
      onTranscript,
      onRefused: (entry) => refusals.add(entry),
    });
    return {
      result: "reason" in result ? { ...result, reason: withRefusals(result.reason, refusals.entries) } : result,
      usage,
    };
  }

  return { provider: adapter.provider, run };
}
