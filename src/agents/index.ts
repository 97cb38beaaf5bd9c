import type { AgentSettings } from "../domain/settings.ts";
import type { Agent } from "../ports/agent.ts";
import { withoutForgeToken } from "../process/environment.ts";
import type { AgentContext } from "./program.ts";

type Factory = (agent: AgentSettings, context: AgentContext) => Agent;

/** Imported lazily, so that only the agents in use are loaded. */
const AGENTS: Record<AgentSettings["kind"], () => Promise<Factory>> = {
  claude: async () => (await import("./claude/agent.ts")).createClaudeAgent,
  codex: async () => (await import("./codex/agent.ts")).createCodexAgent,
  acp: async () => (await import("./acp/agent.ts")).createAcpAgent,
  command: async () => (await import("./command/agent.ts")).createCommandAgent,
};

export async function createAgent(agent: AgentSettings, context: AgentContext): Promise<Agent> {
  const create = await AGENTS[agent.kind]();
  return create(agent, { ...context, env: withoutForgeToken(context.env, context.settings) });
}
