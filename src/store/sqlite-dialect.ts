import { type Driver, type SqliteDatabase, SqliteDialect, SqliteDriver, type SqliteStatement } from "kysely";
import type Libsql from "libsql";
import { explain } from "./sqlite-errors.ts";

const CACHED_STATEMENTS = 200;

/** Kysely's SQLite dialect over a libsql connection that other processes compete with. */
export class LibsqlDialect extends SqliteDialect {
  readonly #driver: Driver;

  constructor(connection: Libsql.Database, file: string) {
    const config = { database: adapt(connection, file) };
    super(config);
    const exec = async (sql: string): Promise<void> => void withExplainedErrors(file, () => connection.exec(sql));
    this.#driver = Object.assign(new SqliteDriver(config), {
      // A deferred transaction fails at once if another process writes first. An immediate one waits for the lock.
      beginTransaction: (): Promise<void> => exec("begin immediate"),
      commitTransaction: (): Promise<void> => exec("commit"),
      // SQLite has already rolled back after a full disk, and a second rollback would hide that error.
      rollbackTransaction: async (): Promise<void> => (connection.inTransaction ? exec("rollback") : undefined),
    });
  }

  override createDriver(): Driver {
    return this.#driver;
  }
}

/** Statements are reused, since each holds native memory that the garbage collector does not see. */
function adapt(connection: Libsql.Database, file: string): SqliteDatabase {
  const cache = new Map<string, SqliteStatement>();
  return {
    close(): void {
      cache.clear();
      connection.close();
    },
    prepare(sql: string): SqliteStatement {
      const statement = cache.get(sql) ?? prepare(connection, sql, file);
      if (cache.size >= CACHED_STATEMENTS) cache.clear();
      cache.set(sql, statement);
      return statement;
    },
  };
}

function prepare(connection: Libsql.Database, sql: string, file: string): SqliteStatement {
  const statement = withExplainedErrors(file, () => connection.prepare(sql));
  return {
    reader: statement.reader,
    all: (parameters: readonly unknown[]) => withExplainedErrors(file, () => statement.all(parameters)),
    run: (parameters: readonly unknown[]) => withExplainedErrors(file, () => statement.run(parameters)),
    iterate: (parameters: readonly unknown[]) => statement.iterate(parameters),
  };
}

function withExplainedErrors<T>(file: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw explain(error, file);
  }
}
