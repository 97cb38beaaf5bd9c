import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";

const BUILT = fileURLToPath(new URL("../../dist/web", import.meta.url));

/** The built dashboard. It holds no data, so it needs no token. */
export function pageRoutes(): Hono {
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
