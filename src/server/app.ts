import { Hono } from "hono";
import type { Project } from "../app/project.ts";
import type { WebhookTarget } from "../app/webhooks.ts";
import { messageOf } from "../domain/errors.ts";
import { webhookRoutes } from "./webhooks.ts";

export interface AppContext extends WebhookTarget {
  project: WebhookTarget["project"] & Pick<Project, "log">;
}

/** Every route. Each group is a Hono app in a file of its own, which guards itself and calls operations in `app`. */
export function createApp(context: AppContext): Hono {
  return new Hono()
    .get("/healthz", (request) => request.json({ ok: true }))
    .route("/webhooks", webhookRoutes(context))
    .onError((error, request) => {
      // A caller who hangs up is no news to the operator.
      if (!request.req.raw.signal.aborted) context.project.log.warn(`An HTTP request failed: ${messageOf(error)}`);
      return request.text("The request failed. See the log of `hydraflow run`.", 500);
    });
}
