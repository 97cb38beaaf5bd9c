import { z } from "zod";
import { ForgeUnavailable, LastingError, UsageError, UserError } from "../../domain/errors.ts";
import { TOKEN_VARIABLES } from "../../domain/forges.ts";
import { NoAnswer } from "../../http/errors.ts";
import { allItems, type Page, paginate, withQuery } from "../../http/paging.ts";
import { wait, withRetries } from "../../http/retry.ts";
import { type HttpRequest, isPage, type Reply, send } from "../../http/send.ts";
import { confirmNotFound } from "../not-found.ts";
import type { RemoteOptions } from "../options.ts";

const PAGE_SIZE = 50;
const JSON_TYPE = "application/json";

type Method = HttpRequest["method"];

interface ListOptions {
  /** A confirmed 404 means that it is empty. */
  optional?: boolean;
}

const complaintSchema = z.object({ message: z.string() });

/** The server's own words for a failure. */
export function complaintOf(reply: Reply): string {
  return complaintSchema.safeParse(reply.data).data?.message.slice(0, 300) || "no reason given";
}

export function failureOf(reply: Reply): UserError {
  const { status, headers } = reply;
  const complaint = complaintOf(reply);
  const said = `Gitea answered ${status} to ${reply.request}: ${complaint}.`;
  // Gitea has no rate limit, but a proxy in front of it may.
  const limited = status === 429 || (status === 403 && (headers.has("retry-after") || /rate limit/i.test(reply.text)));
  if (reply.ok) return new UserError(notGitea(reply));
  if (limited || status >= 500) return new UserError(`${said} Try again later.`);
  if (status === 401)
    return new UsageError(`The token is wrong or has expired. Put a valid one in HYDRAFLOW_TOKEN. ${said}`);
  if (status >= 300 && status < 400) {
    return new UsageError(`The repository has moved. Correct forge.repo or forge.api_url. ${said}`);
  }
  if (/\barchived\b/i.test(complaint)) {
    return new LastingError(`The repository is archived. Unarchive it in its settings. ${said}`);
  }
  if (status === 412 && /dependencies/i.test(complaint)) {
    const step = "Close what it depends on, or remove that under Dependencies on its page.";
    return new LastingError(`Gitea closes nothing that has an open dependency. ${step} ${said}`);
  }
  if (status === 403) {
    const step = "Give the account write access, and its token the scopes that `hydraflow doctor` names.";
    return new LastingError(`Gitea denies access. ${step} ${said}`);
  }
  if (status === 407) {
    return new LastingError(
      `The proxy wants a login. Put a valid one in its address, in HTTPS_PROXY or HTTP_PROXY. ${said}`,
    );
  }
  return new UserError(`${said} If this lasts, run \`hydraflow doctor\` to check the set-up.`);
}

function notGitea({ request, status }: Reply): string {
  return (
    `The answer to ${request} (${status}) is not what Gitea sends. ` +
    "A proxy may have answered in its place. If this lasts, check that forge.api_url ends in /api/v1."
  );
}

export function parse<T>(reply: Reply, schema: z.ZodType<T>): T {
  if (!reply.ok) throw failureOf(reply);
  // A list's schema would take a missing body for an empty list.
  if (reply.data === undefined) throw new UserError(notGitea(reply));
  const parsed = schema.safeParse(reply.data);
  if (parsed.success) return parsed.data;
  throw new UserError(`${notGitea(reply)}\n${z.prettifyError(parsed.error)}`);
}

/** Gitea's API for one repository. A path is relative to it, unless it starts with `~`, which stands for the API's root. */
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
    if (token !== undefined && /^[!-~]+$/.test(token)) return token;
    throw new UsageError("Gitea needs a token: put one, and nothing else, in HYDRAFLOW_TOKEN or GITEA_TOKEN.");
  }

  /** For a request that Gitea answers with JSON or nothing. A web page throws, even with status 200. */
  async send(method: Method, path: string, body?: object): Promise<Reply> {
    const reply = await this.exchange(method, path, { body });
    if (reply.ok && reply.text !== "" && reply.data === undefined) throw new UserError(notGitea(reply));
    return reply;
  }

  /** Returns any reply. A read is retried. A write is sent once, since it may have happened. */
  async exchange(method: Method, path: string, more: Pick<HttpRequest, "body" | "tail"> = {}): Promise<Reply> {
    const { apiUrl = "", repo } = this.options;
    const name = path.startsWith("~") ? path.slice(1) : `/repos/${repo}${path}`;
    const headers = { authorization: `token ${this.token()}`, accept: JSON_TYPE, "content-type": JSON_TYPE };
    // Redirects are not followed: that turns a POST into a GET, which would look like a write that succeeded.
    const request = { method, url: apiUrl.replace(/\/+$/, "") + name, name, headers, ...more };
    const sending = withRetries(this.options, method === "GET", () => send(this.options, request));
    const reply = await sending.catch((error: unknown) => {
      if (!(error instanceof NoAnswer)) throw error;
      throw new ForgeUnavailable(`Gitea at ${apiUrl} did not answer (${error.message}). Check that it is running.`);
    });
    if (more.tail && reply.ok && isPage(reply)) throw failureOf(reply);
    return reply;
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return parse(await this.send("GET", path), schema);
  }

  async assertRepositoryAnswers(): Promise<void> {
    await this.get("", z.object({ id: z.number() }));
  }

  /** Undefined on a confirmed 404. It throws if the repository has one too. */
  async find<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const reply = await this.#getOrNotFound(path);
    return reply.status === 404 ? undefined : parse(reply, schema);
  }

  async write<T>(method: Method, path: string, body: object, schema: z.ZodType<T>): Promise<T> {
    return parse(await this.send(method, path, body), schema);
  }

  /** Gitea's answer has no body, so only `isGone` can tell it from a proxy's. */
  async delete(path: string, isGone: () => Promise<boolean>): Promise<void> {
    const reply = await this.send("DELETE", path);
    if (!reply.ok || !(await isGone())) throw failureOf(reply);
  }

  /**
   * Reads until a page has nothing new. Gitea's headers cannot be trusted to mark the end: it caps the page size,
   * some lists count only the current page, and some ignore the page number.
   */
  pages<T extends { id: number }>(
    path: string,
    schema: z.ZodType<T[] | null>,
    { optional }: ListOptions = {},
  ): AsyncGenerator<Page<T>> {
    const seen = new Set<number>();
    return paginate(withQuery(path, `limit=${PAGE_SIZE}`), async (page) => {
      const reply = await (optional ? this.#getOrNotFound(page) : this.send("GET", page));
      if (optional && reply.status === 404) return { ...reply, items: [] };
      const items = (parse(reply, schema) ?? []).filter(({ id }) => !seen.has(id));
      for (const { id } of items) seen.add(id);
      return { ...reply, items };
    });
  }

  /** The whole list, by rising id. */
  async list<T extends { id: number }>(
    path: string,
    schema: z.ZodType<T[] | null>,
    options?: ListOptions,
  ): Promise<T[]> {
    return (await allItems(this.pages(path, schema, options))).sort((a, b) => a.id - b.id);
  }

  /** Rejects when the process is stopping. */
  wait(ms: number): Promise<void> {
    return wait(this.options, ms);
  }

  #getOrNotFound(path: string): Promise<Reply> {
    return confirmNotFound(
      () => this.send("GET", path),
      () => this.assertRepositoryAnswers(),
    );
  }
}
