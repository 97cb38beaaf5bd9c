import { Octokit } from "@octokit/core";
import { RequestError } from "@octokit/request-error";
import { z } from "zod";
import { ForgeUnavailable, messageOf, UserError } from "../../domain/errors.ts";
import type { RemoteOptions } from "../remote.ts";
import type { Budget } from "./budget.ts";
import { explanation, type Reply } from "./errors.ts";
import { MINUTE, SECOND, wait } from "./wait.ts";

const TIMEOUT_MS = MINUTE;
const RETRY_DELAYS_MS = [250, SECOND, 4 * SECOND];
const MOST_LIMIT_WAITS = 6;

export interface Call {
  method: "GET" | "POST" | "PATCH" | "PUT" | "DELETE";
  /** Below the API's address, and already encoded. */
  path: string;
  body?: object;
  etag?: string | undefined;
  /** For a POST that can be repeated with no harm. */
  repeatable?: boolean;
  /** Leaves the body of a success unread, as a stream. */
  stream?: boolean;
  /** If a rate limit would hold it beyond this, it is not sent, and throws `ForgeUnavailable`. */
  deadline?: number;
}

/** Asked before each try, since a token can run out during a wait. */
export type Bearer = () => Promise<string>;
export type Send = (call: Call, bearer: Bearer) => Promise<Reply>;

export function apiUrlOf({ apiUrl }: Pick<RemoteOptions, "apiUrl">): string {
  return (apiUrl ?? "https://api.github.com").replace(/\/+$/, "");
}

/**
 * Sends a call within the budget, and returns GitHub's last answer, whatever its status. Octokit's throttling and retry
 * plugins are not used: the first puts a second between any two writes, and the second repeats writes that may have landed.
 */
export function createTransport(options: RemoteOptions, budgetOf: (token: string) => Budget): Send {
  const { clock, log } = options;
  const baseUrl = apiUrlOf(options);
  const octokit = new Octokit({ baseUrl, userAgent: "hydraflow" });

  async function sendOnce(call: Call, token: string): Promise<Reply | { lost: string }> {
    const request = `${call.method} ${call.path.split("?")[0]}`;
    try {
      const { status, headers, data } = await octokit.request({
        method: call.method,
        // Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
        url: call.path === "/graphql" ? `${baseUrl.replace(/\/v3$/, "")}/graphql` : call.path,
        headers: {
          accept: "application/vnd.github+json",
          authorization: `Bearer ${token}`,
          "x-github-api-version": "2022-11-28",
          ...(call.etag && { "if-none-match": call.etag }),
        },
        ...(call.body && { data: call.body }),
        request: { signal: AbortSignal.timeout(TIMEOUT_MS), parseSuccessResponseBody: !call.stream },
      });
      // Octokit hands over a web page, or a body that was cut short, as text.
      if (typeof data === "string" && (status === 200 || data !== "")) return { lost: "the answer was not whole JSON" };
      return { request, status, headers, data };
    } catch (error) {
      const response = error instanceof RequestError ? error.response : undefined;
      if (!response) return { lost: messageOf(error).replaceAll(token, "[token]") };
      return { request, status: response.status, headers: response.headers, data: response.data };
    }
  }

  return async (call, bearer) => {
    const reads = call.method === "GET" || call.repeatable === true;
    const resource = call.path === "/graphql" ? "graphql" : "rest";
    const retries = reads ? [...RETRY_DELAYS_MS] : [];
    for (let waits = 0; ; ) {
      const budget = budgetOf(await bearer());
      const deadline = call.deadline ?? clock.now() + (options.longestWaitMs ?? Infinity);
      const freeAt = await budget.spend(reads ? "read" : "write", resource, options, deadline);
      if (freeAt !== undefined) {
        throw new ForgeUnavailable(`GitHub's rate limit is reached until ${new Date(freeAt).toISOString()}.`, freeAt);
      }
      const reply = await sendOnce(call, await bearer());

      if ("lost" in reply || reply.status >= 500) {
        const delay = retries.shift();
        if (delay !== undefined) await wait(options, delay);
        else if ("lost" in reply) throw unreachable(baseUrl, reply.lost, reads);
        else return reply;
        continue;
      }

      const limitMs = limitWait(reply, clock.now(), waits);
      if (limitMs === undefined) return reply;
      if (++waits > MOST_LIMIT_WAITS) {
        throw new UserError(
          "GitHub keeps refusing for its rate limit. Give HydraFlow an account or an App of its own.",
        );
      }
      if (budget.hold(resource, clock.now(), limitMs) && waits === 1) {
        log.warn(`GitHub's rate limit is reached. Waiting ${Math.ceil(limitMs / SECOND)} s, as it asks.`);
      }
    }
  };
}

function unreachable(baseUrl: string, why: string, reads: boolean): UserError {
  const [what, advice] = [`No answer from ${baseUrl} (${why}).`, "Check the network and `forge.api_url`."];
  if (reads) return new ForgeUnavailable(`${what} ${advice}`);
  return new UserError(`${what} The change may have been made, so it was not sent again. ${advice}`);
}

const graphqlLimit = z.object({ errors: z.tuple([z.object({ type: z.literal("RATE_LIMITED") })], z.unknown()) });

/** How long to wait, if this is a rate limit's refusal. Such a request was not carried out. */
function limitWait(reply: Reply, now: number, waits: number): number | undefined {
  const { status, headers, data } = reply;
  const overQuota = graphqlLimit.safeParse(data).success;
  if (status !== 403 && status !== 429 && !overQuota) return undefined;

  const retryAfter = Number(headers["retry-after"]);
  if (retryAfter >= 0) return Math.max(retryAfter * SECOND, SECOND);
  const reset = Number(headers["x-ratelimit-reset"]) * SECOND;
  if (headers["x-ratelimit-remaining"] === "0" && reset > 0) {
    // The reset is on GitHub's clock, which ours may not agree with.
    return Math.max(reset - (Date.parse(String(headers.date)) || now), 0) + SECOND;
  }
  return status === 429 || overQuota || /rate limit|abuse/i.test(explanation(reply)) ? MINUTE * 2 ** waits : undefined;
}
