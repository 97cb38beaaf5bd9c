import { ESCALATION_LABEL, epicChildLabel, sameLabel, stageLabel } from "../../domain/labels.ts";
import { STAGES, type Stage } from "../../domain/stages.ts";
import type { Client } from "./client.ts";
import type { Label } from "./schemas.ts";

type Look = Omit<Label, "name">;

/** What GitHub gives a label that it creates because an issue was given it. */
const DEFAULT_COLOUR = "ededed";

const LOOKS: Readonly<Record<Stage, Look>> = {
  triage: { color: "c5def5", description: "HydraFlow takes this issue up, starting with triage" },
  plan: { color: "1d76db", description: "HydraFlow is planning this" },
  implement: { color: "0052cc", description: "HydraFlow is implementing this" },
  review: { color: "5319e7", description: "HydraFlow is reviewing and checking the pull request" },
  hitl: { color: "d93f0b", description: "HydraFlow needs a person" },
  parked: { color: "fbca04", description: "HydraFlow needs more from the author" },
  epic: { color: "006b75", description: "Split into child issues, which are under way" },
  merged: { color: "0e8a16", description: "Merged" },
};

function lookOf(prefix: string, name: string): Look | undefined {
  if (sameLabel(name, ESCALATION_LABEL)) return { color: "b60205", description: "A failure sent this to a person" };
  if (sameLabel(name, epicChildLabel(prefix))) return { color: "bfdadc", description: "Part of a larger issue" };
  const stage = STAGES.find((stage) => sameLabel(name, stageLabel(prefix, stage)));
  return stage && LOOKS[stage];
}

/**
 * GitHub creates a missing label when it is first applied, and shows it in its answer. Colouring it then takes one
 * write in the repository's life, and no read. A label that somebody has styled is left alone.
 */
export function createLabelPainter(client: Client): (labels: readonly Label[]) => Promise<void> {
  const tried = new Set<string>();
  return async (labels) => {
    for (const { name, color, description } of labels) {
      const look = lookOf(client.options.labelPrefix, name);
      if (!look || color !== DEFAULT_COLOUR || description !== "" || tried.has(name)) continue;
      tried.add(name);
      const path = `${client.root}/labels/${encodeURIComponent(name)}`;
      // The label is on the issue by now, and works as well in grey.
      await client.call({ method: "PATCH", path, body: look }).catch(() => undefined);
    }
  };
}

export function distinct(labels: readonly string[]): string[] {
  return labels.filter((label, index) => labels.findIndex((other) => sameLabel(label, other)) === index);
}
