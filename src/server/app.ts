import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { WebhookTarget } from "../app/operations/webhooks.ts";
import type { Project } from "../app/wiring/project.ts";
import { messageOf, UncertainWrite, UsageError, UserError } from "../domain/errors.ts";
import { type Dashboard, dashboardRoutes } from "./dashboard.ts";
import { securityHeaders } from "./guards.ts";
import { webhookRoutes } from "./webhooks.ts";

export interface AppContext extends WebhookTarget {
  installation: WebhookTarget["installation"] & Pick<Project, "log">;
  dashboard?: Dashboard;
}

/** Every route. Each group is a Hono app in a file of its own, which guards itself and calls operations in `app`. */
export function createApp(context: AppContext): Hono {
  const app = new Hono()
    .use(securityHeaders())
    .get("/healthz", (c) => c.json({ ok: true }))
    .route("/webhooks", webhookRoutes(context))
    .onError((error, c) => {
      if (error instanceof HTTPException) return c.json({ error: error.message }, error.status);
      if (error instanceof UncertainWrite) return c.json({ error: error.message }, 502);
      if (error instanceof UserError) return c.json({ error: error.message }, error instanceof UsageError ? 400 : 409);
      // Don't log a client's disconnect.
      if (!c.req.raw.signal.aborted) context.installation.log.warn(`An HTTP request failed: ${messageOf(error)}`);
      return c.json({ error: "The request failed. See the log of `hydraflow run`." }, 500);
    });
  return context.dashboard ? app.route("/", dashboardRoutes(context.dashboard, context.hint)) : app;
}
