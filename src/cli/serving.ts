import { randomBytes } from "node:crypto";
import type { Feed } from "../app/operations/feed.ts";
import { webhookSecret } from "../app/operations/webhooks.ts";
import type { Installation } from "../app/wiring/installation.ts";
import type { RunningPipeline } from "../app/wiring/run.ts";
import type { RunningServer } from "../server/serve.ts";

export interface ServingOptions {
  port?: number;
  dashboard: boolean;
}

const DEFAULT_PORT = 5556;

/** Starts the HTTP server, unless it would have nothing to do. */
export async function startServing(
  installation: Installation,
  { hint, backlog, feed }: Pick<RunningPipeline, "hint" | "backlog"> & { feed: Feed },
  { port, dashboard }: ServingOptions,
): Promise<RunningServer | undefined> {
  const webhooks = webhookSecret(installation) !== undefined;
  if (!dashboard && !webhooks) return undefined;
  const { serve } = await import("../server/serve.ts");
  const chosen = installation.env.HYDRAFLOW_DASHBOARD_TOKEN?.trim();
  const token = chosen || randomBytes(16).toString("hex");
  const context = { installation, hint, dashboard: dashboard ? { installation, feed, backlog, token } : undefined };
  const server = await serve(context, { port: port ?? DEFAULT_PORT, orAnother: port === undefined });
  const kinds = new Set(
    installation.projects.flatMap(({ settings, forge }) => (forge.server ? settings.forge.kind : [])),
  );
  const paths = [...kinds].map((kind) => `/webhooks/${kind}`).join(" and ");
  if (webhooks) {
    installation.log.info(`Listening on ${server.url}${paths && `, with webhooks at ${paths}`}.`);
  }
  // A token that the user set stays valid after this run, so it is not logged.
  if (dashboard)
    installation.log.info(`Dashboard: ${server.url}/?token=${chosen ? "$HYDRAFLOW_DASHBOARD_TOKEN" : token}`);
  return server;
}
