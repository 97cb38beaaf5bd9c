import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Feed } from "../app/operations/feed.ts";
import type { Installation } from "../app/wiring/installation.ts";
import type { RunningPipeline } from "../app/wiring/run.ts";
import { apiRoutes } from "./api.ts";
import { streamEvents } from "./events.ts";
import { requireToken, signInByLink } from "./guards.ts";
import { metricsRoutes } from "./metrics.ts";
import { pageRoutes } from "./pages.ts";

export interface Dashboard {
  installation: Installation;
  feed: Feed;
  backlog: RunningPipeline["backlog"];
  token: string;
}

/** All that `--no-dashboard` leaves out. */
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
