import pg from "pg";
import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import type { IssueRef } from "../../domain/issue.ts";
import { decode } from "../tables.ts";
import { clientConfig, type Dependencies } from "./connections.ts";
import type { Server } from "./errors.ts";
import { APPENDS_CHANNEL } from "./migrate.ts";

const RECONNECT_MS = 500;
/** A connection that only listens would never notice that the network has dropped it. */
const PING_MS = 10_000;
/** Allows for clock skew, since other machines write `finished_at`. */
const SKEW_MS = 300_000;

const issueSchema = z.object({ repo: z.string(), number: z.number() });

/**
 * Reports journal appends by any process. Postgres drops notifications while a listener is disconnected, so after a
 * reconnection this reports every issue that may have changed.
 */
export class AppendFeed {
  readonly #server: Server;
  readonly #dependencies: Dependencies;
  readonly #listeners = new Set<(issue: IssueRef) => void>();
  #client: pg.Client | undefined;
  #cancelTimer: (() => void) | undefined;
  #lastAliveAt: number;

  constructor(server: Server, dependencies: Dependencies) {
    this.#server = server;
    this.#dependencies = dependencies;
    this.#lastAliveAt = dependencies.clock.now();
  }

  subscribe(listener: (issue: IssueRef) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Resolves after the first try. If that fails, more follow until `close`. */
  async connect(): Promise<void> {
    const client = new pg.Client(clientConfig(this.#server, this.#dependencies, PING_MS));
    this.#client = client;
    client.on("error", () => this.#reconnect(client));
    client.on("notification", ({ payload = "" }) => this.#emit(() => decode(issueSchema, payload)));
    try {
      await client.connect();
      await client.query(`listen ${APPENDS_CHANNEL}`);
      if (this.#listeners.size > 0) await this.#catchUp(client);
      this.#schedulePing(client);
    } catch {
      this.#reconnect(client);
    }
  }

  async close(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    this.#listeners.clear();
    this.#cancelTimer?.();
    await client?.end();
  }

  async #catchUp(client: pg.Client): Promise<void> {
    const { rows } = await client.query(
      "select repo, number from summaries where finished_at is null or finished_at >= $1",
      [this.#lastAliveAt - SKEW_MS],
    );
    for (const row of rows) this.#emit(() => issueSchema.parse(row));
  }

  #schedulePing(client: pg.Client): void {
    if (client !== this.#client) return;
    const { clock } = this.#dependencies;
    this.#lastAliveAt = clock.now();
    this.#cancelTimer = clock.after(PING_MS, () =>
      client.query("select 1").then(
        () => this.#schedulePing(client),
        () => this.#reconnect(client),
      ),
    );
  }

  #reconnect(client: pg.Client): void {
    if (client !== this.#client) return;
    this.#client = undefined;
    this.#cancelTimer?.();
    void client.end();
    this.#cancelTimer = this.#dependencies.clock.after(RECONNECT_MS, () => void this.connect());
  }

  #emit(issue: () => IssueRef): void {
    for (const listener of this.#listeners) {
      try {
        listener(issue());
      } catch (error) {
        this.#dependencies.log.error(`Could not handle a journal notification: ${messageOf(error)}`);
      }
    }
  }
}
