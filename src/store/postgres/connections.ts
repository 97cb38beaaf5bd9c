import pg from "pg";
import { type Clock, sleep } from "../../ports/clock.ts";
import type { Log } from "../../ports/log.ts";
import type { Query } from "./dialect.ts";
import { Interrupted, type Server } from "./errors.ts";
import type { Link } from "./link.ts";

/** How long a frozen process can keep the row locks of an open transaction. */
const IDLE_TRANSACTION_MS = 10_000;
const CONNECT_TIMEOUT_MS = 15_000;
const FIRST_RETRY_MS = 50;
const MAX_RETRY_MS = 1000;

export interface Dependencies {
  clock: Clock;
  log: Log;
  link?: Link;
}

interface Limits {
  connections: number;
  /** How long to keep retrying after a connection error. */
  retryForMs: number;
  /** After this long without an answer, the connection counts as broken. */
  queryTimeoutMs?: number;
}

export function clientConfig(
  { url }: Server,
  { link }: Dependencies,
  queryTimeoutMs: number | undefined,
): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  // Times and counts, all far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  return {
    connectionString: url,
    fallback_application_name: "hydraflow",
    idle_in_transaction_session_timeout: IDLE_TRANSACTION_MS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: queryTimeoutMs,
    keepAlive: true,
    stream: link?.openSocket,
    types,
  };
}

/** A connection pool that retries while Postgres is unavailable. */
export class Connections {
  readonly #server: Server;
  readonly #dependencies: Dependencies;
  readonly #retryForMs: number;
  readonly #pool: pg.Pool;
  readonly #pending = new Set<Promise<unknown>>();
  #interrupted = false;
  #closing: Promise<void> | undefined;

  constructor(server: Server, dependencies: Dependencies, { connections, retryForMs, queryTimeoutMs }: Limits) {
    this.#server = server;
    this.#dependencies = dependencies;
    this.#retryForMs = retryForMs;
    this.#pool = new pg.Pool({ ...clientConfig(server, dependencies, queryTimeoutMs), max: connections });
    // Without listeners, these events crash the process. The pool drops a broken connection, and the next query on it
    // fails.
    this.#pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));
  }

  /** One statement, which must be safe to run twice. */
  readonly query: Query = (text, values) => this.#run((query) => query(text, values));

  /** One statement, with no retry. */
  readonly queryOnce: Query = (text, values) => this.#run((query) => query(text, values), 0);

  /** `action` is retried after a connection error, even if its commit had in fact succeeded. */
  transaction<T>(action: (query: Query) => Promise<T>): Promise<T> {
    return this.#run(async (query) => {
      await query("begin isolation level read committed");
      const result = await action(query);
      await query("commit");
      return result;
    });
  }

  /** Waits for pending queries, without retrying them. */
  close(): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#pending).then(() => this.#pool.end());
    return this.#closing;
  }

  async #run<T>(work: (query: Query) => Promise<T>, retryForMs = this.#retryForMs): Promise<T> {
    if (this.#closing) throw new Error("The connection to Postgres has been closed.");
    const running = this.#retry(work, retryForMs);
    this.#pending.add(running);
    return (this.#dependencies.link?.waitFor(running) ?? running).finally(() => this.#pending.delete(running));
  }

  async #retry<T>(work: (query: Query) => Promise<T>, retryForMs: number): Promise<T> {
    const { clock, log, link } = this.#dependencies;
    let deadline: number | undefined;
    for (let delay = FIRST_RETRY_MS; ; delay = Math.min(delay * 2, MAX_RETRY_MS)) {
      try {
        const result = await this.#attempt(work);
        this.#interrupted = false;
        return result;
      } catch (error) {
        deadline ??= clock.now() + retryForMs;
        if (!(error instanceof Interrupted) || this.#closing || link?.isCut || clock.now() >= deadline) throw error;
        if (delay === MAX_RETRY_MS && !this.#interrupted) {
          this.#interrupted = true;
          log.warn(`Waiting for Postgres at ${this.#server.name}.`);
        }
        await sleep(clock, delay);
      }
    }
  }

  async #attempt<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = await this.#withExplainedErrors(() => this.#pool.connect());
    let failed = true;
    try {
      const result = await work((text, values = []) =>
        this.#withExplainedErrors(() => client.query(text, [...values])),
      );
      failed = false;
      return result;
    } finally {
      // Ending the connection rolls back, and cannot hang or fail as a `rollback` can.
      client.release(failed);
    }
  }

  async #withExplainedErrors<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      throw this.#server.explain(error);
    }
  }
}
