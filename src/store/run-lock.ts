import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Libsql from "libsql";
import { z } from "zod";
import { UserError } from "../domain/errors.ts";
import { explain, isBusy } from "./sqlite-errors.ts";
import { decode } from "./tables.ts";

const holderSchema = z.object({ pid: z.number(), since: z.string() });

/**
 * Makes this process the only `run` on the state in `home`. Keep a reference to the function returned, and call it to
 * unlock. The lock is SQLite's write lock on an empty file, so the OS releases it however the process ends.
 */
export async function lockRun(home: string): Promise<() => void> {
  const file = resolve(home, "run.lock");
  const holderFile = resolve(home, "run.json");
  let connection: Libsql.Database | undefined;
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    connection = new Libsql(file);
    connection.exec("pragma busy_timeout = 200; begin immediate");
    writeFileSync(
      holderFile,
      JSON.stringify({ pid: process.pid, since: new Date(performance.timeOrigin).toISOString() }),
    );
  } catch (error) {
    connection?.close();
    if (!isBusy(error)) throw explain(error, file);
    throw new UserError(
      `Another \`hydraflow run\`${await describeHolder(holderFile)} is already using ${home}. Stop it first, or let it go on.`,
    );
  }
  const held = connection;
  return (): void => {
    if (!held.open) return;
    rmSync(holderFile, { force: true });
    held.exec("rollback");
    held.close();
  };
}

/** Whether some process holds that lock now. */
export function isRunLocked(home: string): boolean {
  const file = resolve(home, "run.lock");
  if (!existsSync(file)) return false;
  const connection = new Libsql(file);
  try {
    connection.exec("pragma busy_timeout = 0; begin immediate; rollback");
    return false;
  } catch (error) {
    if (isBusy(error)) return true;
    throw explain(error, file);
  } finally {
    connection.close();
  }
}

/** The holder writes this file just after it takes the lock, so wait briefly if it is missing. */
async function describeHolder(holderFile: string): Promise<string> {
  for (let tries = 0; tries < 10; tries++) {
    try {
      const { pid, since } = decode(holderSchema, await readFile(holderFile, "utf8"));
      return ` (pid ${pid}, since ${since})`;
    } catch {
      await sleep(50);
    }
  }
  return "";
}
