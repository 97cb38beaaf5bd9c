import { randomBytes } from "node:crypto";
import type { Feed } from "../app/feed.ts";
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
  { hint, feed }: { hint: RunningPipeline["hint"]; feed: Feed },
  { port, dashboard }: ServingOptions,
): Promise<RunningServer | undefined> {
  const webhooks = webhookSecret(project) !== undefined;
  if (!dashboard && !webhooks) return undefined;
  const { serve } = await import("../server/serve.ts");
  const chosen = project.env.HYDRAFLOW_DASHBOARD_TOKEN?.trim();
  const token = chosen || randomBytes(16).toString("hex");
  const context = { project, hint, dashboard: dashboard ? { project, feed, token } : undefined };
  const server = await serve(context, { port: port ?? DEFAULT_PORT, orAnother: port === undefined });
  const { kind } = project.settings.forge;
  if (webhooks) {
    project.log.info(`Listening on ${server.url}${kind === "local" ? "" : `, with webhooks at /webhooks/${kind}`}.`);
  }
  // A token that outlives this run stays out of the log.
  if (dashboard) project.log.info(`Dashboard: ${server.url}/?token=${chosen ? "$HYDRAFLOW_DASHBOARD_TOKEN" : token}`);
  return server;
}
