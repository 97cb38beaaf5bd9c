import { type Kysely, sql } from "kysely";
import { z } from "zod";
import { UserError } from "../../domain/errors.ts";
import { MIGRATIONS, type Migration } from "../migrations.ts";
import type { Tables } from "../tables.ts";
import { Connections, type Dependencies } from "./connections.ts";
import { kyselyOver, type Query } from "./dialect.ts";
import type { Server } from "./errors.ts";

/** Short, so that a wrong address fails quickly. */
const RETRY_FOR_MS = 5000;

export const APPENDS_CHANNEL = "hydraflow_appends";

/** The Postgres-only tables are versioned separately. Append to a list; never change a released migration. */
const PARTS: Readonly<Record<string, readonly Migration[]>> = { store: MIGRATIONS, fleet: [createFleetTables] };

const versionsSchema = z.array(z.object({ part: z.string(), version: z.number() }));

/** Creates or upgrades the tables, all or nothing. Any number of processes may do so at once. */
export async function migrate(server: Server, dependencies: Dependencies): Promise<void> {
  const connections = new Connections(server, dependencies, { connections: 1, retryForMs: RETRY_FOR_MS });
  try {
    await connections.transaction((query) => upgrade(query, server));
  } finally {
    await connections.close();
  }
}

async function upgrade(query: Query, server: Server): Promise<void> {
  await query("select pg_advisory_xact_lock(hashtextextended('hydraflow migrations', 0))");
  await query("create table if not exists schema_versions (part text primary key, version integer not null)");
  const versions = versionsSchema.parse((await query("select part, version from schema_versions")).rows);
  for (const { part, version } of versions) {
    const known = PARTS[part]?.length ?? 0;
    if (version <= known) continue;
    throw new UserError(
      `The database at ${server.name} was written by a newer HydraFlow (${part} version ${version}; this one reads ` +
        `up to ${known}). Upgrade HydraFlow to use it.`,
    );
  }
  for (const [part, migrations] of Object.entries(PARTS)) {
    const due = migrations.slice(versions.find((row) => row.part === part)?.version ?? 0);
    if (due.length === 0) continue;
    for (const migration of due) await migration(kyselyOver(query));
    await query("insert into schema_versions values ($1, $2) on conflict (part) do update set version = $2", [
      part,
      migrations.length,
    ]);
  }
}

async function createFleetTables(db: Kysely<Tables>): Promise<void> {
  await sql`
    create table receipts (id uuid primary key, at timestamptz not null default now());
    create index receipts_by_at on receipts (at);

    create table leases (name text primary key, holder uuid not null, expires_at timestamptz not null);
    create table lease_waiters (
      holder uuid primary key,
      name text not null,
      ticket bigint generated always as identity,
      expires_at timestamptz not null
    );

    -- Every append replaces the summary.
    create function announce_append() returns trigger language plpgsql as $$
      begin
        perform pg_notify(${sql.lit(APPENDS_CHANNEL)}, json_build_object('repo', new.repo, 'number', new.number)::text);
        return null;
      end $$;
    create trigger announce_append after insert or update on summaries
      for each row execute function announce_append();
  `.execute(db);
}
