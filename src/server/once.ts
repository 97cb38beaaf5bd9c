import type { MiddlewareHandler } from "hono";
import { LRUCache } from "lru-cache";

const KEYS_KEPT = 1000;

/**
 * A POST that repeats an `Idempotency-Key` gets the first one's response, and does nothing. So a client that got no
 * response can safely send again. A request that failed is forgotten, so that it can be tried again too.
 */
export function oncePerKey(): MiddlewareHandler {
  const responses = new LRUCache<string, Promise<Response>>({ max: KEYS_KEPT });
  return async (context, next) => {
    const given = context.req.header("Idempotency-Key");
    if (context.req.method !== "POST" || !given) return next();
    const key = `${context.req.url} ${given}`;
    const earlier = responses.get(key);
    if (earlier) return (await earlier).clone();

    const response = next().then(() => context.res.clone());
    responses.set(key, response);
    if (!(await response).ok) responses.delete(key);
  };
}
