import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { LRUCache } from "lru-cache";

const KEYS_KEPT = 1000;

/**
 * For a client that got no response to a POST. It can look the response up by the request's `Idempotency-Key`, or
 * send the request again, which does nothing if the first arrived. One that failed is forgotten, and can be retried.
 */
export function idempotencyRoutes(): Hono {
  const requests = new LRUCache<string, { url: string; response: Promise<Response> }>({ max: KEYS_KEPT });
  return new Hono()
    .get("/responses/:key", async (c) => {
      const response = await requests.get(c.req.param("key"))?.response;
      return c.json({ response: response?.ok ? await response.clone().json() : null });
    })
    .post("*", async (c, next) => {
      const [key, url] = [c.req.header("Idempotency-Key"), c.req.url];
      if (!key) return next();
      const earlier = requests.get(key);
      if (earlier?.url === url) return (await earlier.response).clone();
      if (earlier) throw new HTTPException(422, { message: "That Idempotency-Key was used for another request." });

      const response = next().then(() => c.res.clone());
      requests.set(key, { url, response });
      if (!(await response).ok) requests.delete(key);
    });
}
