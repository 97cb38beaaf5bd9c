import { createHash } from "node:crypto";
import type { Site } from "./repository.ts";

export interface LoggedRequest {
  method: string;
  /** Below the API's root, with the query. */
  path: string;
  /** As in the description, such as `GET /repos/{owner}/{repo}`. */
  route: string;
  login: string | undefined;
  body: unknown;
  status: number;
  /** Against the quota: all but a 304, `/rate_limit` and bad credentials. GraphQL is counted too. */
  counted: boolean;
  /** Anything but a GET or a GraphQL query. */
  write: boolean;
  time: number;
}

export interface Reply {
  status: number;
  body?: unknown;
  headers: Record<string, string>;
}

/** Text that `METHOD /path?query` contains, or a pattern that it matches. */
type Match = string | RegExp;
export interface Failure {
  status: number;
  times?: number;
  /** Makes a 403 or 429 the secondary rate limit, with a `retry-after` of this many seconds. */
  retryAfter?: number;
  /** Makes a 403 or 429 the primary rate limit, which resets in this many seconds. */
  resetIn?: number;
  message?: string;
  /** Makes it a GraphQL error of this type, which comes with the status 200. */
  type?: string;
}
type Fault = { match: Match; times: number } & ({ kind: "fail"; failure: Failure } | { kind: "drop" | "stale" });

const QUOTA = 5000;
const OVER_QUOTA = { core: { status: 403 }, graphql: { status: 200, type: "RATE_LIMIT" } };

/** What lies between a client and the routes: faults, ETags, the quota and the log. */
export function createTraffic(site: Site) {
  const requests: LoggedRequest[] = [];
  const faults: Fault[] = [];
  const outages: { status: number; holds(request: string): boolean }[] = [];
  const hooks: ((request: LoggedRequest) => void)[] = [];
  const history = new Map<string, Reply[]>();
  const quotas = new Map<string, { used: number; reset: number }>();
  const seconds = () => Math.ceil(site.now() / 1000);

  function take(kind: Fault["kind"], { method, path }: LoggedRequest) {
    const line = `${method} ${path}`;
    const fault = faults.find(
      ({ match, ...rest }) =>
        rest.kind === kind && rest.times > 0 && (typeof match === "string" ? line.includes(match) : match.test(line)),
    );
    if (fault) fault.times -= 1;
    return fault;
  }

  function failureReply({ status, retryAfter, resetIn, message, type }: Failure): Reply {
    if (type !== undefined) {
      const { headers } = failureReply({ status, resetIn });
      return { status, body: { errors: [{ type, message: message ?? "API rate limit already exceeded" }] }, headers };
    }
    if (retryAfter !== undefined) {
      const body = { message: "You have exceeded a secondary rate limit. Please wait before you try again." };
      return { status, body, headers: { "retry-after": String(retryAfter) } };
    }
    if (resetIn === undefined) return { status, body: { message: message ?? "Server Error" }, headers: {} };
    const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(seconds() + resetIn) };
    return { status, body: { message: "API rate limit exceeded" }, headers };
  }

  function quotaOf(request: LoggedRequest) {
    const resource = request.path === "/graphql" ? "graphql" : "core";
    const key = `${request.login} ${resource}`;
    const known = quotas.get(key);
    const quota = known && known.reset > seconds() ? known : { used: 0, reset: seconds() + 3600 };
    quotas.set(key, quota);
    return { resource, quota };
  }

  /** The ETag depends on the token, so it lapses when an App's token is renewed. */
  function conditional(request: LoggedRequest, fresh: Reply, headers: Headers): Reply {
    const text = JSON.stringify(fresh);
    const earlier = history.get(request.path)?.findLast((reply) => JSON.stringify(reply) !== text);
    history.set(request.path, earlier ? [earlier, fresh] : [fresh]);
    const reply = earlier && take("stale", request) ? earlier : fresh;
    if (reply.status !== 200) return reply;
    const hash = createHash("sha256").update(`${headers.get("authorization")}${JSON.stringify(reply.body)}`);
    const tag = `"${hash.digest("hex")}"`;
    if (headers.get("if-none-match")?.replace("W/", "") === tag) return { status: 304, headers: { etag: tag } };
    return { ...reply, headers: { ...reply.headers, etag: `W/${tag}` } };
  }

  /** Returns nothing where the reply is to be lost. */
  function pass(request: LoggedRequest, headers: Headers, answer: () => Reply): Reply | undefined {
    const { resource, quota } = quotaOf(request);
    const fault = take("fail", request);
    let reply: Reply;
    const outage = outages.find(({ holds }) => holds(`${request.method} ${request.path}`));
    if (outage) reply = failureReply(outage);
    else if (fault?.kind === "fail") reply = failureReply(fault.failure);
    else if (quota.used >= QUOTA) reply = failureReply({ ...OVER_QUOTA[resource], resetIn: quota.reset - seconds() });
    else reply = request.method === "GET" ? conditional(request, answer(), headers) : answer();

    const counted = reply.status !== 304 && reply.status !== 401 && request.path !== "/rate_limit";
    if (counted) quota.used += 1;
    requests.push({ ...request, status: reply.status, counted });
    for (const hook of hooks) hook(request);
    if (!fault && take("drop", request)) return undefined;
    const limits = { limit: QUOTA, remaining: Math.max(0, QUOTA - quota.used), ...quota, resource };
    const limitHeaders = Object.entries(limits).map(([name, value]) => [`x-ratelimit-${name}`, String(value)]);
    const date = new Date(site.now()).toUTCString();
    return {
      ...reply,
      headers: {
        date,
        "x-github-request-id": String(requests.length),
        ...Object.fromEntries(limitHeaders),
        ...reply.headers,
      },
    };
  }

  const controls = {
    /** Every request to the API, in order. Empty it with `requests.length = 0`. */
    requests,
    /** Calls `hook` when a request has had its effect, before the reply is sent. */
    onRequest: (hook: (request: LoggedRequest) => void) => void hooks.push(hook),
    /** Answers with an error, and does nothing. */
    fail: (match: Match, failure: Failure) =>
      void faults.push({ kind: "fail", match, times: failure.times ?? 1, failure }),
    /** Answers with that status, and does nothing, whenever `holds` is true of `METHOD /path?query`. */
    failWhile: (status: number, holds: (request: string) => boolean) => void outages.push({ status, holds }),
    /** Does what was asked, then closes the connection with no reply. */
    dropReply: (match: Match, times = 1) => void faults.push({ kind: "drop", match, times }),
    /** Answers a GET with what that URL answered before its latest change, as a lagging replica would. */
    staleRead: (match: Match, times = 1) => void faults.push({ kind: "stale", match, times }),
    /** How many of the faults above have yet to happen. */
    faultsLeft: () => faults.reduce((sum, fault) => sum + fault.times, 0),
  };
  return { pass, controls };
}
