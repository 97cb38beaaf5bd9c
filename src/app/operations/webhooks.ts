import type { RemoteKind } from "../../domain/forges.ts";
import { REMOTE_FORGES } from "../../forge/remote.ts";
import type { WebhookReader } from "../../ports/forge-server.ts";
import type { Project } from "../wiring/project.ts";
import type { RunningPipeline } from "../wiring/run.ts";

export interface WebhookTarget {
  installation: Pick<Project, "env"> & { projects: readonly Pick<Project, "name" | "settings">[] };
  hint: RunningPipeline["hint"];
}

export type Receipt = "accepted" | "ignored" | "forged" | "no_secret";

export function webhookSecret({ env }: Pick<Project, "env">): string | undefined {
  return env.HYDRAFLOW_WEBHOOK_SECRET || undefined;
}

/** Verifies a delivery and wakes the issues that it names. A repeated or late one costs only a sync. */
export async function receiveWebhook(
  { installation, hint }: WebhookTarget,
  kind: RemoteKind,
  delivery: Parameters<WebhookReader>[0],
): Promise<Receipt> {
  const secret = webhookSecret(installation);
  if (secret === undefined) return "no_secret";
  const { readWebhook } = await REMOTE_FORGES[kind]();
  const read = readWebhook(delivery, secret);
  if (read === "forged" || read === "ignored") return read;
  const named = installation.projects.filter(
    ({ settings: { forge } }) => forge.kind === kind && forge.repo?.toLowerCase() === read.repo.toLowerCase(),
  );
  for (const { name } of named) await hint({ ...read, repo: name });
  return named.length > 0 ? "accepted" : "ignored";
}
