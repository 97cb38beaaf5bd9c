import { z } from "zod";
import { ForgeUnavailable, messageOf, UsageError, UserError } from "../../domain/errors.ts";
import { TOKEN_VARIABLES } from "../../domain/forges.ts";
import type { RemoteOptions } from "../remote.ts";

const TIMEOUT_MS = 60_000;
const READ_ATTEMPTS = 4;
const LONGEST_WAIT_MS = 15 * 60_000;
const PAGE_SIZE = 50;

type Method = "GET" | "POST" | "PATCH" | "DELETE";

export interface Reply {
  /** The method and path, for messages. */
  request: string;
  status: number;
  ok: boolean;
  headers: Headers;
  text: string;
}

const complaintSchema = z.object({ message: z.string() });

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The server's own words for a failure. */
export function complaintOf(reply: Reply): string {
  return complaintSchema.safeParse(jsonOf(reply.text)).data?.message.slice(0, 300) || "no reason given";
}

export function failureOf(reply: Reply): UserError {
  const what = `Gitea answered ${reply.status} to ${reply.request}: ${complaintOf(reply)}.`;
  if (reply.status === 401) return new UsageError(`${what} Put a valid token in HYDRAFLOW_TOKEN.`);
  if (reply.status >= 300 && reply.status < 400) {
    return new UsageError(`${what} It has moved: correct forge.repo or forge.api_url.`);
  }
  const passing = reply.status === 429 || reply.status >= 500;
  return new UserError(`${what} ${passing ? "Try again later." : "Run `hydraflow doctor` to check the set-up."}`);
}

function notGitea({ request, status }: Reply): string {
  return (
    `The answer to ${request} (${status}) is not what Gitea sends. ` +
    "A proxy may have answered in its place. If this lasts, check that forge.api_url ends in /api/v1."
  );
}

export function parse<T>(reply: Reply, schema: z.ZodType<T>): T {
  if (!reply.ok) throw failureOf(reply);
  const json = jsonOf(reply.text);
  // A list's schema would take a missing body for an empty list.
  if (json === undefined) throw new UserError(notGitea(reply));
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  throw new UserError(`${notGitea(reply)}\n${z.prettifyError(parsed.error)}`);
}

/** Speaks to one repository. A path is relative to it, unless it starts with `~`, which stands for the API's root. */
export class Client {
  readonly options: RemoteOptions;

  constructor(options: RemoteOptions) {
    this.options = options;
  }

  secrets(): string[] {
    return TOKEN_VARIABLES.gitea.map((name) => this.options.env[name]?.trim() ?? "").filter(Boolean);
  }

  token(): string {
    const [token] = this.secrets();
    // Checked here because fetch would quote a malformed header in its error.
    if (token !== undefined && /^[!-~]+$/.test(token)) return token;
    throw new UsageError("Gitea needs a token: put one, and nothing else, in HYDRAFLOW_TOKEN or GITEA_TOKEN.");
  }

  /** For a request that Gitea answers with JSON or nothing. A web page is no success, whatever its status. */
  async send(method: Method, path: string, body?: object): Promise<Reply> {
    const reply = await this.exchange(method, path, body);
    if (reply.ok && reply.text !== "" && jsonOf(reply.text) === undefined) throw new UserError(notGitea(reply));
    return reply;
  }

  /** A read is tried again after a passing failure. A write is sent once, since it may have happened. */
  async exchange(method: Method, path: string, body?: object): Promise<Reply> {
    const token = this.token();
    for (let attempt = 1; ; attempt++) {
      const last = method !== "GET" || attempt === READ_ATTEMPTS;
      const reply = await this.#sendOnce(token, method, path, body).catch((error: unknown) => {
        if (!last) return undefined;
        const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error);
        throw new ForgeUnavailable(
          `Gitea at ${this.options.apiUrl} did not answer (${cause}). Check that it is running.`,
        );
      });
      if (reply && (last || (reply.status !== 429 && reply.status < 500))) return reply;
      await this.wait(this.#toldToWait(reply) ?? 500 * 2 ** (attempt - 1));
    }
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return parse(await this.send("GET", path), schema);
  }

  async find<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const reply = await this.send("GET", path);
    return reply.status === 404 ? undefined : parse(reply, schema);
  }

  async write(method: Method, path: string, body?: object): Promise<Reply> {
    const reply = await this.send(method, path, body);
    if (!reply.ok) throw failureOf(reply);
    return reply;
  }

  /**
   * Reads until a page brings nothing new. Nothing else marks the end of every list: the server caps the page size,
   * some lists count only the page in hand, and some are sent whole where no page is named, or whichever is.
   */
  async *pages<T extends { id: number }>(
    path: string,
    schema: z.ZodType<T[] | null>,
  ): AsyncGenerator<{ items: T[]; headers: Headers }> {
    const seen = new Set<number>();
    const first = `${path}${path.includes("?") ? "&" : "?"}limit=${PAGE_SIZE}`;
    for (let page = 1; ; page++) {
      const reply = await this.send("GET", page === 1 ? first : `${first}&page=${page}`);
      const items = (parse(reply, schema) ?? []).filter(({ id }) => !seen.has(id));
      yield { items, headers: reply.headers };
      if (items.length === 0) return;
      for (const { id } of items) seen.add(id);
    }
  }

  /** The whole list, by rising id. */
  async list<T extends { id: number }>(path: string, schema: z.ZodType<T[] | null>): Promise<T[]> {
    const all: T[] = [];
    for await (const { items } of this.pages(path, schema)) all.push(...items);
    return all.sort((a, b) => a.id - b.id);
  }

  /** Rejects when the process is stopping. */
  async wait(ms: number): Promise<void> {
    const { clock, signal } = this.options;
    signal.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const stop = (): void => {
        cancel();
        reject(signal.reason);
      };
      signal.addEventListener("abort", stop, { once: true });
      const cancel = clock.after(ms, () => {
        signal.removeEventListener("abort", stop);
        resolve();
      });
    });
  }

  #toldToWait(reply: Reply | undefined): number | undefined {
    const told = reply?.headers.get("retry-after");
    if (!told) return undefined;
    const ms = /^\d+$/.test(told) ? Number(told) * 1000 : Date.parse(told) - this.options.clock.now();
    return ms > 0 ? Math.min(ms, LONGEST_WAIT_MS) : undefined;
  }

  async #sendOnce(token: string, method: Method, path: string, body: object | undefined): Promise<Reply> {
    const { apiUrl = "", repo } = this.options;
    const fullPath = path.startsWith("~") ? path.slice(1) : `/repos/${repo}${path}`;
    const response = await fetch(apiUrl.replace(/\/+$/, "") + fullPath, {
      method,
      headers: { authorization: `token ${token}`, accept: "application/json", "content-type": "application/json" },
      body: JSON.stringify(body),
      // A followed redirect turns a POST into a GET, which would pass for a write that succeeded.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { status, ok, headers } = response;
    return { request: `${method} ${fullPath}`, status, ok, headers, text: await response.text() };
  }
}
