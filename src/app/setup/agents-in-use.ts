import { roleSchema } from "../../domain/answers.ts";
import { type AgentSettings, agentSettingsFor, type Settings, withLabelSettings } from "../../domain/settings.ts";

export interface AgentInUse {
  /** Without its `fallback`, which is an entry of its own. */
  agent: AgentSettings;
  isFallback: boolean;
  /** What `doctor` calls it. */
  subject: string;
}

/** Each different agent that a role runs on or falls back to, then each that only a label brings in. */
export function agentsInUse(settings: Settings): AgentInUse[] {
  const ofLabels = Object.keys(settings.by_label).flatMap((label) =>
    agentsOf(withLabelSettings(settings, [label]), `by_label.${label} `),
  );
  const keyOf = ({ agent, isFallback }: AgentInUse): string => JSON.stringify([agent, isFallback]);
  return [...agentsOf(settings, ""), ...ofLabels].filter(
    (each, index, all) => all.findIndex((other) => keyOf(other) === keyOf(each)) === index,
  );
}

function agentsOf(settings: Settings, prefix: string): AgentInUse[] {
  const used = roleSchema.options.map((role) => agentSettingsFor(settings, role));
  return [
    ...used.map(({ fallback: _, ...agent }) => ({ agent, isFallback: false, subject: `${prefix}agent` })),
    ...used.flatMap(({ fallback: agent }) =>
      agent ? { agent, isFallback: true, subject: `${prefix}fallback agent` } : [],
    ),
  ];
}
