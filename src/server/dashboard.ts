import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Feed } from "../app/operations/feed.ts";
import type { Installation } from "../app/wiring/installation.ts";
import type { RunningPipeline } from "../app/wiring/run.ts";
import { apiRoutes } from "./api.ts";
import { streamEvents } from "./events.ts";
import { requireToken, signInByLink } from "./guards.ts";
import { metricsRoutes } from "./metrics.ts";

const BUILT = fileURLToPath(new URL("../../dist/web", import.meta.url));

export interface Dashboard {
  installation: Installation;
  feed: Feed;
  backlog: RunningPipeline["backlog"];
  token: string;
}

/** The routes that `--no-dashboard` turns off. */
export function dashboardRoutes(
  { installation, feed, backlog, token }: Dashboard,
  hint: RunningPipeline["hint"],
): Hono {
  return new Hono()
    .use("/api/*", requireToken(token))
    .use("/metrics", requireToken(token))
    .route("/metrics", metricsRoutes(installation))
    .get("/api/events", (c) => streamEvents(c, feed))
    .route("/api", apiRoutes(installation, hint, backlog))
    .all("/api/*", () => {
      throw new HTTPException(404, { message: "The API has no such route." });
    })
    .get("/", signInByLink(token))
    .route("/", pageRoutes());
}

/** The built dashboard. It holds no data, so it needs no token. */
function pageRoutes(): Hono {
  return new Hono()
    .get("/assets/*", cached("max-age=31536000, immutable"), serveStatic({ root: BUILT }), (context) => {
      context.header("Cache-Control", "no-store");
      return context.notFound();
    })
    .get("*", cached("no-cache"), serveStatic({ root: BUILT }), serveStatic({ root: BUILT, path: "index.html" }));
}

function cached(policy: string): MiddlewareHandler {
  return (context, next) => {
    context.header("Cache-Control", policy);
    return next();
  };
}
