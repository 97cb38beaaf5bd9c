import { REMOTE_FORGES } from "../forge/remote.ts";
import type { WebhookReader } from "../ports/forge-server.ts";
import type { Project } from "./project.ts";
import type { RunningPipeline } from "./run.ts";

export interface WebhookTarget {
  project: Pick<Project, "name" | "settings" | "env">;
  hint: RunningPipeline["hint"];
}

export type Receipt = "accepted" | "ignored" | "forged" | "no_secret";

export function webhookSecret({ env }: Pick<Project, "env">): string | undefined {
  return env.HYDRAFLOW_WEBHOOK_SECRET || undefined;
}

/** Verifies a delivery and wakes the issues that it names. A repeated or late one costs only a look. */
export async function receiveWebhook(
  { project, hint }: WebhookTarget,
  kind: keyof typeof REMOTE_FORGES,
  delivery: Parameters<WebhookReader>[0],
): Promise<Receipt> {
  const secret = webhookSecret(project);
  if (secret === undefined) return "no_secret";
  const { readWebhook } = await REMOTE_FORGES[kind]();
  const read = readWebhook(delivery, secret);
  if (read === "forged" || read === "ignored") return read;
  if (kind !== project.settings.forge.kind || read.repo.toLowerCase() !== project.name.toLowerCase()) return "ignored";
  await hint(read);
  return "accepted";
}
