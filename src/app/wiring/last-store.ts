import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readIfPossible } from "../../process/paths.ts";

const FILE = "last-store";

/** Names a store for people, and so leaves out the user and the password. */
export function storeName(databaseUrl: string | undefined): string {
  if (databaseUrl === undefined) return "SQLite";
  const { host, pathname } = new URL(databaseUrl);
  return `Postgres at ${host}${pathname}`;
}

/** Notes which store a pipeline works on, since the settings may say something else by the time it must be paused. */
export function recordStore(home: string, databaseUrl: string | undefined): void {
  const temporary = join(home, `${FILE}.${process.pid}`);
  writeFileSync(temporary, storeName(databaseUrl));
  renameSync(temporary, join(home, FILE));
}

/** The name of the store that the last `run` or `worker` with this state folder used. */
export function lastStore(home: string): string | undefined {
  return readIfPossible(join(home, FILE)) || undefined;
}
