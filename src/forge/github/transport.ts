import { z } from "zod";
import { ForgeUnavailable, UserError } from "../../domain/errors.ts";
import { NoAnswer, RateLimited } from "../../http/errors.ts";
import { MINUTE, retryAfter, SECOND, withRetries } from "../../http/retry.ts";
import { type HttpRequest, isPage, type Reply, send } from "../../http/send.ts";
import type { RemoteOptions } from "../options.ts";
import type { Budget } from "./budget.ts";
import { explanation, hasRequestId } from "./errors.ts";

export interface Call extends Pick<HttpRequest, "method" | "body" | "tail"> {
  /** Below the API's address, and already encoded. */
  path: string;
  etag?: string | null;
  /** Another media type than the usual one. */
  accept?: string;
  /** For a POST that can be repeated with no harm. */
  repeatable?: boolean;
  /** If a rate limit would delay it past this time, it is not sent, and throws `ForgeUnavailable`. */
  deadline?: number;
}

/** Gives the token. Called before each try, since a token can expire during a wait. */
export type Bearer = () => Promise<string>;
export type Send = (call: Call, bearer: Bearer) => Promise<Reply>;

function apiUrlOf({ apiUrl }: Pick<RemoteOptions, "apiUrl">): string {
  return (apiUrl ?? "https://api.github.com").replace(/\/+$/, "");
}

/** The address of the web pages: api.github.com gives github.com, and an Enterprise Server's HOST/api/v3 gives HOST. */
export function siteOf(options: Pick<RemoteOptions, "apiUrl">): URL {
  const { protocol, host, pathname } = new URL(apiUrlOf(options));
  return new URL(`${protocol}//${pathname === "/" ? host.replace(/^api\./, "") : host}`);
}

/** Sends a call within the rate budget, and returns GitHub's last answer, whatever its status. */
export function createTransport(options: RemoteOptions, budgetOf: (token: string) => Budget): Send {
  const { clock, log, longestWaitMs = Infinity } = options;
  const baseUrl = apiUrlOf(options);
  let hasSeenRequestId = false;

  /** A gateway may strip the id of every answer, so it is demanded only once it has been seen. */
  function whyNotGitHubs(call: Call, reply: Reply): string | undefined {
    hasSeenRequestId ||= hasRequestId(reply);
    if (!reply.ok) return undefined;
    // A log comes from a store on another host.
    if (call.tail) return isPage(reply) ? "the answer was not a log" : undefined;
    if (reply.data === undefined && (reply.status === 200 || reply.text !== "")) return "the answer was not whole JSON";
    return hasSeenRequestId && !hasRequestId(reply) ? "the answer was not GitHub's" : undefined;
  }

  return async (call, bearer) => {
    const repeatable = call.method === "GET" || call.repeatable === true;
    const resource = call.path === "/graphql" ? "graphql" : "rest";
    let refusals = 0;

    async function attempt(): Promise<Reply> {
      const budget = budgetOf(await bearer());
      await budget.spend(
        repeatable ? "read" : "write",
        resource,
        options,
        call.deadline ?? clock.now() + longestWaitMs,
      );
      const reply = await send(options, requestOf(baseUrl, call, await bearer()));
      const flaw = whyNotGitHubs(call, reply);
      if (flaw) throw new NoAnswer(`${flaw}. A proxy may have answered in its place`);

      const waitMs = rateLimitWait(reply, clock.now(), refusals);
      if (waitMs === undefined) return reply;
      const newlyPaused = budget.pause(resource, clock.now(), waitMs);
      if (++refusals === 1 && newlyPaused) {
        log.warn(`GitHub's rate limit is reached. Waiting ${Math.ceil(waitMs / SECOND)} s, as it asks.`);
      }
      throw new RateLimited(
        "GitHub keeps refusing for its rate limit. Give HydraFlow an account or an App of its own.",
      );
    }

    return withRetries(options, repeatable, attempt).catch((error: unknown) => {
      throw error instanceof NoAnswer ? unreachable(baseUrl, error.message, repeatable) : error;
    });
  };
}

function requestOf(baseUrl: string, { method, path, body, tail, etag, accept }: Call, token: string): HttpRequest {
  const headers = {
    accept: accept ?? "application/vnd.github+json",
    authorization: `Bearer ${token}`,
    "x-github-api-version": "2022-11-28",
    ...(etag && { "if-none-match": etag }),
  };
  // Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
  const url = (path === "/graphql" ? baseUrl.replace(/\/v3$/, "") : baseUrl) + path;
  return { method, url, name: path.replace(/\?.*/, ""), headers, body, tail, followRedirects: true };
}

function unreachable(baseUrl: string, why: string, repeatable: boolean): UserError {
  const [what, advice] = [`No answer from ${baseUrl} (${why}).`, "Check the network and `forge.api_url`."];
  if (repeatable) return new ForgeUnavailable(`${what} ${advice}`);
  return new UserError(`${what} The change may have been made, so it was not sent again. ${advice}`);
}

const graphqlErrors = z.object({ errors: z.array(z.object({ type: z.string().optional() })) });

/** How long to wait, if the request was refused for a rate limit. */
function rateLimitWait(reply: Reply, now: number, earlierRefusals: number): number | undefined {
  const { status, headers, data } = reply;
  const errors = (reply.ok && graphqlErrors.safeParse(data).data?.errors) || [];
  const overQuota = errors.some(({ type }) => /^RATE_LIMIT(ED)?$/.test(type ?? ""));
  // GraphQL can report a secondary limit with a 200, and no type.
  const saysSo = /rate limit|abuse/i.test(explanation(reply));
  if (status !== 403 && status !== 429 && !overQuota && !(errors.length > 0 && saysSo)) return undefined;

  const told = retryAfter(reply, now);
  if (told !== undefined) return Math.max(told, SECOND);
  const reset = Number(headers.get("x-ratelimit-reset")) * SECOND;
  if (headers.get("x-ratelimit-remaining") === "0" && reset > 0) {
    // The reset is on GitHub's clock, which ours may not agree with.
    return Math.max(reset - (Date.parse(headers.get("date") ?? "") || now), 0) + SECOND;
  }
  const limited = status === 429 || overQuota || saysSo;
  return limited ? MINUTE * 2 ** earlierRefusals : undefined;
}
