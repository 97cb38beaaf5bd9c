import { z } from "zod";
import { ESCALATION_LABEL, epicChildLabel, hasLabel, sameLabel, stageLabel } from "../../domain/labels.ts";
import { STAGES, type Stage } from "../../domain/rules/stages.ts";
import type { Client } from "./client.ts";
import { bodyOf } from "./errors.ts";
import { type Label, label } from "./schemas.ts";

type Style = Omit<Label, "name">;

/** The colour of a label that GitHub creates on first use. */
const DEFAULT_COLOUR = "ededed";

const STYLES: Readonly<Record<Stage, Style>> = {
  triage: { color: "c5def5", description: "HydraFlow takes this issue up, starting with triage" },
  plan: { color: "1d76db", description: "HydraFlow is planning this" },
  implement: { color: "0052cc", description: "HydraFlow is implementing this" },
  review: { color: "5319e7", description: "HydraFlow is reviewing and checking the pull request" },
  hitl: { color: "d93f0b", description: "HydraFlow needs a person" },
  parked: { color: "fbca04", description: "HydraFlow needs more from the author" },
  epic: { color: "006b75", description: "Split into child issues, which are under way" },
  merged: { color: "0e8a16", description: "Merged" },
};

function ownLabels(prefix: string): Label[] {
  return [
    ...STAGES.map((stage) => ({ name: stageLabel(prefix, stage), ...STYLES[stage] })),
    { name: epicChildLabel(prefix), color: "bfdadc", description: "Part of a larger issue" },
    { name: ESCALATION_LABEL, color: "b60205", description: "A failure sent this to a person" },
  ];
}

/** Creates those of the pipeline's labels that are missing, so that people find them in GitHub's menu. */
export async function createLabels(client: Client): Promise<void> {
  const path = `${client.root}/labels`;
  const existing = (await client.list(path, z.array(label))).map(({ name }) => name);
  for (const body of ownLabels(client.options.labelPrefix).filter(({ name }) => !hasLabel(existing, name))) {
    const reply = await client.call({ method: "POST", path, body });
    // 422: somebody has just created it.
    if (reply.status !== 422) bodyOf(reply, label);
  }
}

/**
 * GitHub creates a missing label when it is first applied, and returns it in the reply. So colouring it takes one
 * write, once, and no read. A label that somebody has styled is left alone.
 */
export function createLabelPainter(client: Client): (labels: readonly Label[]) => Promise<void> {
  const tried = new Set<string>();
  return async (labels) => {
    for (const { name, color, description } of labels) {
      const style = ownLabels(client.options.labelPrefix).find((own) => sameLabel(own.name, name));
      if (!style || color !== DEFAULT_COLOUR || description !== "" || tried.has(name)) continue;
      tried.add(name);
      const path = `${client.root}/labels/${encodeURIComponent(name)}`;
      // The label is on the issue by now, and works as well in grey.
      await client
        .call({ method: "PATCH", path, body: { color: style.color, description: style.description } })
        .catch(() => undefined);
    }
  };
}
