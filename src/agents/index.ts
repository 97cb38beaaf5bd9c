import type { AgentSettings } from "../domain/settings.ts";
import type { Agent } from "../ports/agent.ts";
import { createClaudeAgent } from "./claude/agent.ts";
import { createCommandAgent } from "./command/agent.ts";
import type { AgentContext } from "./program.ts";

const AGENTS: Record<AgentSettings["kind"], (agent: AgentSettings, context: AgentContext) => Agent> = {
  claude: createClaudeAgent,
  command: createCommandAgent,
};

export function createAgent(agent: AgentSettings, context: AgentContext): Agent {
  return AGENTS[agent.kind](agent, context);
}
