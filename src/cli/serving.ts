import type { Project } from "../app/project.ts";
import type { RunningPipeline } from "../app/run.ts";
import { webhookSecret } from "../app/webhooks.ts";
import type { RunningServer } from "../server/serve.ts";

export interface ServingOptions {
  port?: number;
  dashboard: boolean;
}

const DEFAULT_PORT = 5556;

/** Starts the HTTP server, unless it would have nothing to do. */
export async function startServing(
  project: Project,
  hint: RunningPipeline["hint"],
  { port, dashboard }: ServingOptions,
): Promise<RunningServer | undefined> {
  const webhooks = webhookSecret(project) !== undefined;
  if (!dashboard && !webhooks) return undefined;
  const { serve } = await import("../server/serve.ts");
  const server = await serve({ project, hint }, { port: port ?? DEFAULT_PORT, orAnother: port === undefined });
  const { kind } = project.settings.forge;
  const where = webhooks && kind !== "local" ? `, with webhooks at /webhooks/${kind}` : "";
  project.log.info(`Listening on ${server.url}${where}.`);
  return server;
}
