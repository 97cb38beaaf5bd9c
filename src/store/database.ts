import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Kysely } from "kysely";
import Libsql from "libsql";
import { z } from "zod";
import { UserError } from "../domain/errors.ts";
import { LogFlusher } from "./log-flusher.ts";
import { MIGRATIONS, type Migration } from "./migrations.ts";
import { LibsqlDialect } from "./sqlite-dialect.ts";
import { explain, isBusy } from "./sqlite-errors.ts";
import type { Tables } from "./tables.ts";

const BUSY_TIMEOUT_MS = 30_000;
const RETRY_MS = 10;

export interface Database {
  /** For reading. Inside `write`, use the transaction that it passes instead: `read` would deadlock there. */
  readonly read: Kysely<Tables>;
  /**
   * Runs `action` in a transaction, which is on disk when the promise resolves. With `flush: false` it survives a kill,
   * but a power cut before the next flush may lose it.
   */
  write<T>(action: (db: Kysely<Tables>) => Promise<T>, options?: { flush: boolean }): Promise<T>;
  close(): Promise<void>;
}

/** Opens the SQLite file, creating or migrating it as needed. Any number of processes may do so at once. */
export async function openDatabase(file: string, migrations: readonly Migration[] = MIGRATIONS): Promise<Database> {
  let connection: Libsql.Database | undefined;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    connection = connect(file);
    const outdated = versionOf(connection, file, migrations) < migrations.length;
    await enableWriteAheadLog(connection);
    const db = new Kysely<Tables>({ dialect: new LibsqlDialect(connection, file) });
    const flusher = new LogFlusher(file);
    const database: Database = {
      read: db,
      write<T>(action: (db: Kysely<Tables>) => Promise<T>, { flush } = { flush: true }): Promise<T> {
        const transaction = db.transaction().execute(action);
        return flush ? flusher.after(transaction) : transaction;
      },
      async close(): Promise<void> {
        await flusher.close();
        // Taking the connection first lets a transaction under way finish.
        await db.connection().execute(() => db.destroy());
      },
    };
    if (outdated) await migrate(database, connection, file, migrations);
    return database;
  } catch (error) {
    connection?.close();
    throw explain(error, file);
  }
}

function connect(file: string): Libsql.Database {
  const connection = new Libsql(resolve(file));
  connection.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}`);
  return connection;
}

export function versionOf(connection: Libsql.Database, file: string, migrations: readonly Migration[]): number {
  const rows = connection.prepare("pragma user_version").all();
  const [{ user_version: version }] = z.tuple([z.object({ user_version: z.number() })]).parse(rows);
  if (version <= migrations.length) return version;
  throw new UserError(
    `${file} was written by a newer HydraFlow (database version ${version}; this one reads up to ` +
      `${migrations.length}). Upgrade HydraFlow to use it.`,
  );
}

/** Changing the journal mode ignores the busy timeout, so processes that create the file together must retry. */
async function enableWriteAheadLog(connection: Libsql.Database): Promise<void> {
  for (let waited = 0; ; waited += RETRY_MS) {
    try {
      // `LogFlusher` adds the one flush by which `full` differs from `normal`.
      connection.exec("pragma journal_mode = wal; pragma synchronous = normal");
      return;
    } catch (error) {
      if (!isBusy(error) || waited >= BUSY_TIMEOUT_MS) throw error;
      await sleep(RETRY_MS);
    }
  }
}

function migrate(
  database: Database,
  connection: Libsql.Database,
  file: string,
  migrations: readonly Migration[],
): Promise<void> {
  return database.write(async (db) => {
    // Another process may have migrated while this one waited for the write lock.
    const version = versionOf(connection, file, migrations);
    if (version === migrations.length) return;
    if (version > 0) backUp(file, `${file}.v${version}.backup`);
    for (const migration of migrations.slice(version)) await migration(db);
    connection.exec(`pragma user_version = ${migrations.length}`);
  });
}

/** Copies the database to one file. It uses a connection of its own, since SQLite makes no copy from inside a transaction. */
export function backUp(file: string, backup: string): void {
  const partial = resolve(`${backup}.partial`);
  const reader = connect(file);
  try {
    rmSync(partial, { force: true });
    reader.prepare("vacuum into ?").run([partial]);
    renameSync(partial, backup);
  } finally {
    reader.close();
    rmSync(partial, { force: true });
  }
}
