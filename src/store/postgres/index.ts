import { type Kysely, sql } from "kysely";
import type { IssueRef } from "../../domain/issue.ts";
import type { Store, Transcripts } from "../../ports/store.ts";
import type { Database } from "../database.ts";
import { createStore } from "../store.ts";
import type { Tables } from "../tables.ts";
import { createTranscripts } from "../transcripts.ts";
import { AppendFeed } from "./append-feed.ts";
import { Connections, type Dependencies } from "./connections.ts";
import { openPostgres, TIMEOUTS } from "./database.ts";
import { serverAt } from "./errors.ts";
import { createSharedLeases } from "./leases.ts";
import { Link } from "./link.ts";

/** It changes nothing, but a standby that can only be read refuses it. */
const PING = "delete from leases where false";

export interface PostgresStore {
  store: Store;
  /**
   * Reports journal appends by any process, including this one. After a reconnection it may report unchanged issues.
   */
  onAppend(listener: (issue: IssueRef) => void): () => void;
  /** Tries Postgres once, and rejects if it cannot be used. */
  ping(): Promise<void>;
  link: Link;
  close(): Promise<void>;
}

/** The store of a fleet. Import it dynamically, so that nobody else loads `pg`. */
export async function openPostgresStore(url: string, { clock, log }: Dependencies): Promise<PostgresStore> {
  const link = new Link({ clock, log });
  const dependencies = { clock, log, link };
  const server = serverAt(url);
  const database = await openPostgres(server, dependencies);
  // Connections of their own, so that a heartbeat never queues behind writes that wait for a lock.
  const leaseConnections = new Connections(server, dependencies, { connections: 2, ...TIMEOUTS });
  const withSharedLease = createSharedLeases(leaseConnections.query, dependencies);
  const feed = new AppendFeed(server, dependencies);
  await feed.connect();

  const store = createStore(database);
  return {
    store: {
      ...store,
      transcripts: { ...store.transcripts, append: appendingInOrder(database) },
      // Take the in-process lease first, so that each process has at most one waiter in Postgres.
      withLease: (name, action, signal) => store.withLease(name, () => withSharedLease(name, action, signal)),
    },
    onAppend: (listener) => feed.subscribe(listener),
    ping: async () => void (await leaseConnections.queryOnce(PING)),
    link,
    async close(): Promise<void> {
      link.beginStopping();
      await link.waitFor(Promise.all([feed.close(), leaseConnections.close(), database.close()]));
      // A pool does not wait for its sockets to close, and one left open would keep the process alive.
      link.cut();
    },
  };
}

/** Lines are numbered from the highest so far, which needs one writer at a time for each issue. */
function appendingInOrder(database: Database): Transcripts["append"] {
  return (issue, run, lines) => {
    const write = <T>(action: (db: Kysely<Tables>) => Promise<T>): Promise<T> =>
      database.write(async (db) => {
        await sql`select pg_advisory_xact_lock(hashtext(${issue.repo}), ${issue.number})`.execute(db);
        return action(db);
      });
    return createTranscripts({ ...database, write }).append(issue, run, lines);
  };
}
