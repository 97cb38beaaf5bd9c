import { randomUUID } from "node:crypto";
import type { Kysely } from "kysely";
import type { Database } from "../database.ts";
import type { Tables } from "../tables.ts";
import { Connections, type Dependencies } from "./connections.ts";
import { kyselyOver } from "./dialect.ts";
import type { Server } from "./errors.ts";
import { migrate } from "./migrate.ts";

/** Long, because an append may hold the result of a paid run. */
export const TIMEOUTS = { retryForMs: 60_000, queryTimeoutMs: 30_000 };
const SWEEP_EVERY_MS = 60_000;
const SWEEP = `delete from receipts where id in
  (select id from receipts where at < now() - interval '1 hour' limit 50000 for update skip locked)`;

/** Opens the database, creating or migrating its tables as needed. Every write is flushed, and happens at most once. */
export async function openPostgres(server: Server, dependencies: Dependencies): Promise<Database> {
  await migrate(server, dependencies);
  const connections = new Connections(server, dependencies, { connections: 6, ...TIMEOUTS });
  const { clock } = dependencies;
  let nextSweep = 0;

  async function write<T>(action: (db: Kysely<Tables>) => Promise<T>): Promise<T> {
    const receipt = randomUUID();
    let earlier: { result: T } | undefined;
    return connections.transaction(async (query) => {
      // The connection can break after a commit succeeds. The receipt is committed with the work, so a retry finds it
      // and stops.
      const { rowCount } = await query("insert into receipts (id) values ($1) on conflict do nothing", [receipt]);
      if (rowCount === 0 && earlier) return earlier.result;
      if (clock.now() >= nextSweep) {
        nextSweep = clock.now() + SWEEP_EVERY_MS;
        await query(SWEEP);
      }
      earlier = { result: await action(kyselyOver(query)) };
      return earlier.result;
    });
  }

  return { read: kyselyOver(connections.query), write, close: () => connections.close() };
}
