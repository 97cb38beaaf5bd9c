import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { arrayBuffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../domain/errors.ts";
import { redact, spellingsOf } from "../domain/rules/secrets.ts";
import { routeTo } from "../http/proxy.ts";
import type { Environment } from "../process/environment.ts";

/** A key is put in no other header, since a provider may quote one in its answer. */
const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];
/** These describe one connection, or an encoding that fetch undoes. */
const NOT_SENT =
  /^(host|connection|keep-alive|proxy-.*|te|upgrade|expect|transfer-encoding|content-length|accept-encoding)$/;
const NOT_RETURNED = /^(connection|keep-alive|transfer-encoding|content-length|content-encoding)$/;
/** Twice what the providers take. A request is held in memory. */
const MAX_REQUEST_BYTES = 64 * 2 ** 20;

/**
 * Passes requests on to `origin`, with the real key in place of each placeholder. One without a placeholder is refused,
 * so that nobody's code can send our files to an account of their own at that provider.
 */
export function createKeyRelay(origin: string, keys: ReadonlyMap<string, string>, env: Environment): Server {
  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = "", method, headers } = request;
    const credentials = KEY_HEADERS.flatMap((name) => {
      const [, scheme = "", placeholder = ""] = /^(Bearer )?(.*)$/i.exec(String(headers[name])) ?? [];
      return keys.has(placeholder) ? [[name, scheme + keys.get(placeholder)]] : [];
    });
    if (credentials.length === 0 || !url.startsWith("/")) return refuse(response, 403, "it lacks this run's key");
    // Codex takes this status to mean that it should use plain requests.
    if (headers.upgrade) return refuse(response, 426, "WebSockets are not relayed");

    const others = Object.entries(headers).filter(([name]) => !NOT_SENT.test(name) && !KEY_HEADERS.includes(name));
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const answer = await (await routeTo(origin, env)).fetch(origin + url, {
      ...{ method, signal: gone.signal, redirect: "manual" },
      headers: Object.fromEntries([...others, ...credentials]),
      body: method === "GET" || method === "HEAD" ? undefined : await arrayBuffer(limited(request)),
    });
    response.writeHead(answer.status, [...answer.headers].filter(([name]) => !NOT_RETURNED.test(name)).flat());
    response.flushHeaders();
    // A gateway may quote the key that it turns away.
    if (answer.status >= 400) response.end(redact(await answer.text(), spellingsOf([...keys.values()])));
    else await pipeline(answer.body ?? [], response);
  }

  return createServer((request, response) =>
    relay(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else refuse(response, 502, causeOf(error));
    }),
  );
}

async function* limited(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES) throw new Error(`it has over ${MAX_REQUEST_BYTES} bytes`);
    yield chunk;
  }
}

/** Fetch's own message may quote a header, and so the key. Its cause, where it has one, says more. */
function causeOf(error: unknown): string {
  return messageOf(error instanceof TypeError ? (error.cause ?? "a header is not valid") : error);
}

function refuse(response: ServerResponse, status: number, why: string): void {
  const error = { message: `HydraFlow could not pass the request on to the provider: ${why}.` };
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error }));
}
