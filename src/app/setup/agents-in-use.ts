import { roleSchema } from "../../domain/answers.ts";
import { type AgentSettings, agentSettingsFor, type Settings, settingsOfEachLabel } from "../../domain/settings.ts";

export interface AgentInUse {
  /** Without its `fallback`, which is an entry of its own. */
  agent: AgentSettings;
  isFallback: boolean;
  /** What `doctor` calls it. */
  subject: string;
}

/** Each different agent that a role runs on, then each that a role falls back to. */
export function agentsInUse(settings: Settings): AgentInUse[] {
  const used = settingsOfEachLabel(settings).flatMap((own) =>
    roleSchema.options.map((role) => agentSettingsFor(own, role)),
  );
  const all: AgentInUse[] = [
    ...used.map(({ fallback: _, ...agent }) => ({ agent, isFallback: false, subject: "agent" })),
    ...used.flatMap(({ fallback: agent }) => (agent ? { agent, isFallback: true, subject: "fallback agent" } : [])),
  ];
  return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
}
