import { type Kysely, sql } from "kysely";
import type { IssueRef } from "../../domain/issue.ts";
import type { Store, Transcripts } from "../../ports/store.ts";
import type { Database } from "../database.ts";
import { createStore } from "../store.ts";
import type { Tables } from "../tables.ts";
import { createTranscripts } from "../transcripts.ts";
import { AppendFeed } from "./append-feed.ts";
import { Connections, type Surroundings } from "./connections.ts";
import { openPostgres, PATIENCE } from "./database.ts";
import { serverAt } from "./errors.ts";
import { createSharedLeases } from "./leases.ts";

export interface PostgresStore {
  store: Store;
  /** Tells of appends by any process, this one too. After a lost connection it may name an issue that is unchanged. */
  onAppend(listener: (issue: IssueRef) => void): () => void;
  close(): Promise<void>;
}

/** The store of a fleet. Import it dynamically, so that nobody else loads `pg`. */
export async function openPostgresStore(url: string, surroundings: Surroundings): Promise<PostgresStore> {
  const server = serverAt(url);
  const database = await openPostgres(server, surroundings);
  // Connections of their own, so that a heartbeat never queues behind writes that wait for a lock.
  const leaseConnections = new Connections(server, surroundings, { connections: 2, ...PATIENCE });
  const withSharedLease = createSharedLeases(leaseConnections.query, surroundings);
  const feed = new AppendFeed(server, surroundings);
  await feed.connect();

  const store = createStore(database);
  return {
    store: {
      ...store,
      transcripts: { ...store.transcripts, append: appendingInOrder(database) },
      // Only the first in this process's own line stands in the shared one.
      withLease: (name, action, signal) => store.withLease(name, () => withSharedLease(name, action, signal)),
    },
    onAppend: (listener) => feed.subscribe(listener),
    async close(): Promise<void> {
      await Promise.all([feed.close(), leaseConnections.close(), database.close()]);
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
