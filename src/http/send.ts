import { setMaxListeners } from "node:events";
import { messageOf } from "../domain/errors.ts";
import type { Log } from "../ports/log.ts";
import { NoAnswer, Stopped, TimedOut } from "./errors.ts";
import { type Environment, routeTo } from "./proxy.ts";

const TIMEOUT_MS = 60_000;
const MOST_REDIRECTS = 10;
/** How long a request may take once the process is stopping. With a healthy server, steps still save their results. */
const GRACE_MS = { read: 1000, write: 3000 };

export interface HttpContext {
  /** Where proxies come from. */
  env: Environment;
  log?: Log;
  /** Aborted when the process is stopping. */
  signal?: AbortSignal;
}

export interface HttpRequest {
  method: "GET" | "POST" | "PATCH" | "PUT" | "DELETE";
  url: string;
  /** What messages call it, such as its path. */
  name: string;
  headers?: Readonly<Record<string, string>>;
  /** Sent as JSON, unless it is a `FormData`. */
  body?: object;
  /** Another host is not sent the `authorization` header. */
  followRedirects?: boolean;
  /** Keeps only this many characters from the end of the answer, for a log that may not fit in memory. */
  tail?: number;
  /** Asks for the answer as `bytes`, in place of text, and stops reading past this many. */
  maxBytes?: number;
  /** Covers the whole answer. */
  timeoutMs?: number;
}

export interface Reply {
  /** The method and name, for messages. */
  request: string;
  status: number;
  ok: boolean;
  headers: Pick<Headers, "get" | "has">;
  text: string;
  /** Undefined if the text is not JSON. */
  data: unknown;
  /** Only with `maxBytes`, and undefined if there were more. */
  bytes?: Uint8Array;
}

/** Sends one request, once, and returns the reply whatever its status. Without one it throws `NoAnswer` or `Stopped`. */
export async function send(context: HttpContext, first: HttpRequest): Promise<Reply> {
  // Redirects are followed here, not by fetch, since each address has its own answer to which proxy is used.
  let request = first;
  for (let redirects = 0; ; redirects++) {
    const reply = await exchange(context, request);
    const next = redirects < MOST_REDIRECTS ? redirected(request, reply) : undefined;
    if (!next) return reply;
    request = next;
  }
}

function redirected(request: HttpRequest, { status, headers }: Reply): HttpRequest | undefined {
  const location = headers.get("location");
  if (!request.followRedirects || location === null || !URL.canParse(location, request.url)) return undefined;
  // The others ask for a GET in place of the write, whose answer would look like the write's success.
  const follows = request.method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
  const url = new URL(location, request.url);
  if (!follows.includes(status) || !/^https?:$/.test(url.protocol)) return undefined;
  const { authorization: _token, ...others } = request.headers ?? {};
  return { ...request, url: url.href, headers: url.origin === new URL(request.url).origin ? request.headers : others };
}

async function exchange({ env, log, signal }: HttpContext, request: HttpRequest): Promise<Reply> {
  const { method, url, tail, maxBytes } = request;
  const { type, body } = await encode(request.body);
  const route = await routeTo(url, env);
  const limit = timeLimit(request, signal);
  const [label, began] = [`${method} ${request.name}`, performance.now()];
  let outcome = "no answer";
  try {
    const response = await route.fetch(url, {
      method,
      headers: { "user-agent": "hydraflow", ...request.headers, ...(type && { "content-type": type }) },
      body,
      redirect: "manual",
      signal: limit.signal,
    });
    const bytes = maxBytes ? await bytesUpTo(response.body ?? [], maxBytes) : undefined;
    const text = maxBytes ? "" : await (tail && response.body ? lastCharacters(response.body, tail) : response.text());
    const { status, ok, headers } = response;
    outcome = String(status);
    return { request: label, status, ok, headers, text, data: jsonOf(text), bytes };
  } catch (error) {
    if (limit.signal.aborted) throw limit.signal.reason;
    throw new NoAnswer(causeOf(error) + (route.variable ? `; ${route.variable} is set` : ""));
  } finally {
    limit.clear();
    log?.debug?.(`${label}: ${outcome} in ${Math.round(performance.now() - began)} ms`);
  }
}

/** Whether an answer that should be plain text, such as a log, is a web page or JSON instead. */
export function isPage({ headers }: Reply): boolean {
  return /html|json/i.test(headers.get("content-type") ?? "");
}

/** In real time, not on the injected clock, since it measures a real socket. */
function timeLimit(request: HttpRequest, stopping?: AbortSignal): { signal: AbortSignal; clear(): void } {
  const { method, timeoutMs = TIMEOUT_MS } = request;
  const limit = new AbortController();
  const timers = [setTimeout(() => limit.abort(new TimedOut(`timed out after ${timeoutMs / 1000} s`)), timeoutMs)];
  const stop = (): void => {
    timers.push(
      setTimeout(() => limit.abort(new Stopped(stopping?.reason)), GRACE_MS[method === "GET" ? "read" : "write"]),
    );
  };
  // Every request under way listens, and Node warns of a leak at ten.
  if (stopping) setMaxListeners(0, stopping);
  if (stopping?.aborted) stop();
  stopping?.addEventListener("abort", stop);
  return {
    signal: limit.signal,
    clear(): void {
      stopping?.removeEventListener("abort", stop);
      timers.forEach(clearTimeout);
    },
  };
}

/** A form is encoded here, since undici's fetch does not know Node's `FormData`. */
async function encode(body: object | undefined): Promise<{ type?: string | null; body?: string | ArrayBuffer }> {
  if (!body) return {};
  if (!(body instanceof FormData)) return { type: "application/json", body: JSON.stringify(body) };
  const form = new Response(body);
  return { type: form.headers.get("content-type"), body: await form.arrayBuffer() };
}

async function bytesUpTo(body: AsyncIterable<Uint8Array> | [], most: number): Promise<Uint8Array | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    // Leaving the loop closes the connection.
    if (size > most) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function lastCharacters(body: AsyncIterable<Uint8Array>, count: number): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  for await (const chunk of body) text = (text + decoder.decode(chunk, { stream: true })).slice(-count);
  return text;
}

function causeOf(error: unknown): string {
  // With no cause, fetch refused to build the request, in words that quote the address or the token.
  if (!(error instanceof Error && error.cause)) return "the address or a header is not valid";
  let cause: unknown = error.cause;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  return messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
