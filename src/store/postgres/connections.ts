import pg from "pg";
import { type Clock, sleep } from "../../ports/clock.ts";
import type { Log } from "../../ports/log.ts";
import type { Query } from "./dialect.ts";
import { Interrupted, type Server } from "./errors.ts";

/** How long a frozen process can keep the row locks of an open transaction. */
const IDLE_TRANSACTION_MS = 10_000;
const CONNECT_TIMEOUT_MS = 15_000;
const FIRST_RETRY_MS = 50;
const SLOWEST_RETRY_MS = 1000;

export interface Surroundings {
  clock: Clock;
  log: Log;
}

interface Limits {
  connections: number;
  /** For how long an interruption is ridden out. */
  patienceMs: number;
  /** After this long without an answer, the connection counts as broken. */
  answerMs?: number;
}

export function clientConfig({ url }: Server, answerMs: number | undefined): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  // Times and counts, all far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  return {
    connectionString: url,
    fallback_application_name: "hydraflow",
    idle_in_transaction_session_timeout: IDLE_TRANSACTION_MS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: answerMs,
    keepAlive: true,
    types,
  };
}

/** A pool that does its work again when Postgres goes away for a while. */
export class Connections {
  readonly #server: Server;
  readonly #surroundings: Surroundings;
  readonly #patienceMs: number;
  readonly #pool: pg.Pool;
  readonly #underWay = new Set<Promise<unknown>>();
  #interrupted = false;
  #closing: Promise<void> | undefined;

  constructor(server: Server, surroundings: Surroundings, { connections, patienceMs, answerMs }: Limits) {
    this.#server = server;
    this.#surroundings = surroundings;
    this.#patienceMs = patienceMs;
    this.#pool = new pg.Pool({ ...clientConfig(server, answerMs), max: connections });
    // Unheard, these events end the process. The pool drops a broken connection, and its user's next query fails.
    this.#pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));
  }

  /** One statement, which must be safe to run twice. */
  readonly query: Query = (text, values) => this.#run((query) => query(text, values));

  /** `action` is run again after an interruption, even one that hid a successful commit. */
  transaction<T>(action: (query: Query) => Promise<T>): Promise<T> {
    return this.#run(async (query) => {
      await query("begin isolation level read committed");
      const result = await action(query);
      await query("commit");
      return result;
    });
  }

  /** Lets work under way finish, but tries none of it again. */
  close(): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#underWay).then(() => this.#pool.end());
    return this.#closing;
  }

  async #run<T>(work: (query: Query) => Promise<T>): Promise<T> {
    if (this.#closing) throw new Error("The connection to Postgres has been closed.");
    const running = this.#persevere(work);
    this.#underWay.add(running);
    return running.finally(() => this.#underWay.delete(running));
  }

  async #persevere<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const { clock, log } = this.#surroundings;
    let deadline: number | undefined;
    for (let delay = FIRST_RETRY_MS; ; delay = Math.min(delay * 2, SLOWEST_RETRY_MS)) {
      try {
        const result = await this.#attempt(work);
        this.#interrupted = false;
        return result;
      } catch (error) {
        deadline ??= clock.now() + this.#patienceMs;
        if (!(error instanceof Interrupted) || this.#closing || clock.now() >= deadline) throw error;
        if (delay === SLOWEST_RETRY_MS && !this.#interrupted) {
          this.#interrupted = true;
          log.warn(`Waiting for Postgres at ${this.#server.name}.`);
        }
        await sleep(clock, delay);
      }
    }
  }

  async #attempt<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = await this.#explaining(() => this.#pool.connect());
    let failed = true;
    try {
      const result = await work((text, values = []) => this.#explaining(() => client.query(text, [...values])));
      failed = false;
      return result;
    } finally {
      // Ending the connection rolls back, and cannot hang or fail as a `rollback` can.
      client.release(failed);
    }
  }

  async #explaining<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      throw this.#server.explain(error);
    }
  }
}
