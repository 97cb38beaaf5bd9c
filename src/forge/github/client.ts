import { LRUCache } from "lru-cache";
import { z } from "zod";
import { UserError } from "../../domain/errors.ts";
import { allItems, linksToNext, type Page, paginate, withQuery } from "../../http/paging.ts";
import { MINUTE } from "../../http/retry.ts";
import type { Reply } from "../../http/send.ts";
import { Memo } from "../memo.ts";
import { confirmNotFound } from "../not-found.ts";
import type { RemoteOptions } from "../options.ts";
import { Budget } from "./budget.ts";
import { type Credentials, tokenCredentials } from "./credentials.ts";
import { bodyOf, explanation, isDenied, notGitHubs } from "./errors.ts";
import { type Call, createTransport, type Send } from "./transport.ts";

export const PAGE_SIZE = 100;
const CACHE_CHARACTERS = 32_000_000;
export const DENIAL_MS = 60 * MINUTE;

const graphqlReply = z
  .object({ data: z.unknown().optional(), errors: z.array(z.object({ message: z.string() })).default([]) })
  .refine(({ data, errors }) => data !== undefined || errors.length > 0);

const withMessage = z.object({ message: z.string() });
/** GraphQL's words for a fault of its own, which come with the status 200. */
const GRAPHQL_FAULT = /something went wrong|timeout|timed ?out|try again|unavailable/i;

export type GraphqlResult<T> = { data: T } | { error: string };

/** GitHub's API for one repository. Every GET sends its last ETag, so what has not changed costs no quota. */
export class Client {
  /** The path of the repository in the API. */
  readonly root: string;
  readonly options: RemoteOptions;
  readonly #send: Send;
  readonly #secrets = new Set<string>();
  readonly #credentials: Memo<Credentials>;
  readonly #cache = new LRUCache<string, Reply>({
    max: 5000,
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: (reply) => reply.text.length,
  });
  readonly #reading = new Map<string, { running: Promise<Reply>; next?: Promise<Reply> }>();
  readonly #denied = new LRUCache<string, { reply: Reply; until: number }>({ max: 1000 });

  constructor(options: RemoteOptions, budgets: Map<string, Budget>) {
    this.options = options;
    this.root = `/repos/${options.repo}`;
    this.#credentials = new Memo(options.clock, Number.POSITIVE_INFINITY);
    this.#send = createTransport(options, (token) => {
      // An App's rate limit is shared by all of its tokens.
      const account = options.env.HYDRAFLOW_APP_ID || token;
      const budget = budgets.get(account) ?? new Budget();
      budgets.set(account, budget);
      return budget;
    });
  }

  secrets(): readonly string[] {
    return [...this.#secrets];
  }

  credentials(): Promise<Credentials> {
    return this.#credentials.get("", async () => {
      const { HYDRAFLOW_APP_ID, HYDRAFLOW_APP_KEY } = this.options.env;
      if (!HYDRAFLOW_APP_ID && !HYDRAFLOW_APP_KEY) return tokenCredentials(this.options, this.#secrets);
      const { appCredentials } = await import("./app-credentials.ts");
      return appCredentials(this.options, this.#send, this.#secrets);
    });
  }

  /** Returns the reply whatever its status. */
  async call(call: Call): Promise<Reply> {
    const credentials = await this.credentials();
    let token = "";
    const bearer = async (): Promise<string> => {
      token = await credentials.token();
      return token;
    };
    const reply = await this.#send(call, bearer);
    return reply.status === 401 && (await credentials.renew(token)) ? this.#send(call, bearer) : reply;
  }

  async write<T>(method: Call["method"], path: string, body: object, schema: z.ZodType<T>): Promise<T> {
    return bodyOf(await this.call({ method, path, body }), schema);
  }

  /**
   * A GET whose 304 is given the cached body. A request already under way may have begun before the caller's last
   * write, so callers who find one wait for it, and share the next.
   */
  fetch(path: string): Promise<Reply> {
    const reading = this.#reading.get(path);
    if (reading) {
      const again = (): Promise<Reply> => this.fetch(path);
      reading.next ??= reading.running.then(again, again);
      return reading.next;
    }
    const running = this.#revalidate(path).finally(() => this.#reading.delete(path));
    this.#reading.set(path, { running });
    return running;
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return bodyOf(await this.fetch(path), schema);
  }

  /** For a request whose 404 will be taken to mean that something is absent. It throws if the repository has one too. */
  confirmNotFound(request: () => Promise<Reply>): Promise<Reply> {
    return confirmNotFound(request, async () => void (await this.get(this.root, z.object({ id: z.number() }))));
  }

  /** Undefined on a 403 or a confirmed 404. That answer is cached for an hour, because each one counts against the quota. */
  async optional<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const reply = await this.#unlessDenied(path, () => this.fetch(path));
    return isDenied(reply) ? undefined : bodyOf(reply, schema);
  }

  pages<T>(path: string, schema: z.ZodType<T[]>): AsyncGenerator<Page<T>> {
    const read = (page: string): Promise<Page<T>> =>
      this.fetch(page).then((reply) => ({ ...reply, items: bodyOf(reply, schema) }));
    // An ETag covers only the body, so a full page that is unchanged may have gained a next one.
    const mayHaveGrown = ({ status, items }: Page<T>): boolean => status === 304 && items.length >= PAGE_SIZE;
    return paginate(firstPage(path), read, (page) => linksToNext(page) || mayHaveGrown(page));
  }

  list<T>(path: string, schema: z.ZodType<T[]>): Promise<T[]> {
    return allItems(this.pages(path, schema));
  }

  /** Returns an `error` for what the server or the token cannot do. Temporary failures are thrown. */
  async graphql<T>(
    query: string,
    variables: object,
    schema: z.ZodType<T>,
    deadline?: number,
  ): Promise<GraphqlResult<T>> {
    const repeatable = !query.startsWith("mutation");
    const send = (): Promise<Reply> =>
      this.call({ method: "POST", path: "/graphql", body: { query, variables }, repeatable, deadline });
    const reply = await this.#unlessDenied(query, send);
    if (isDenied(reply)) return { error: explanation(reply) };
    const { data, errors } = bodyOf(reply, graphqlReply);
    const parsed = schema.safeParse(data);
    if (parsed.success && errors.length === 0) return { data: parsed.data };
    // GraphQL's form of a 404 for the repository, which says nothing about what was asked.
    if (/Could not resolve to a Repository/.test(explanation(reply))) {
      throw new UserError(
        `GitHub cannot find the repository (${explanation(reply)}). If this lasts, check \`forge.repo\`.`,
      );
    }
    if (errors.length === 0 && !data) throw notGitHubs(reply);
    if (GRAPHQL_FAULT.test(explanation(reply))) {
      throw new UserError(`GitHub's GraphQL API failed (${explanation(reply)}). Try again later.`);
    }
    // No data at all means that this server does not support the query.
    if (repeatable && data === undefined) this.#deny(query, reply);
    return { error: explanation(reply) };
  }

  async #revalidate(path: string): Promise<Reply> {
    const cached = this.#cache.get(path);
    const reply = await this.call({ method: "GET", path, etag: cached?.headers.get("etag") });
    if (reply.status === 304 && cached) return { ...cached, status: 304 };
    if (reply.status === 200 && reply.headers.has("etag")) this.#cache.set(path, reply);
    return reply;
  }

  async #unlessDenied(key: string, ask: () => Promise<Reply>): Promise<Reply> {
    const denied = this.#denied.get(key);
    if (denied && denied.until > this.options.clock.now()) return denied.reply;
    const reply = await this.confirmNotFound(ask);
    if (!isDenied(reply)) return reply;
    // A proxy's refusal says nothing of what there is to read.
    if (!withMessage.safeParse(reply.data).success) throw notGitHubs(reply);
    this.#deny(key, reply);
    return reply;
  }

  #deny(key: string, reply: Reply): void {
    this.#denied.set(key, { reply, until: this.options.clock.now() + DENIAL_MS });
  }
}

export function firstPage(path: string): string {
  return withQuery(path, `per_page=${PAGE_SIZE}`);
}
