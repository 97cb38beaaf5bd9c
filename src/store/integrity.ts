import { existsSync, statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import Libsql from "libsql";
import { z } from "zod";
import { messageOf } from "../domain/errors.ts";
import { eventSchema } from "../domain/journal/events.ts";
import { summarySchema } from "../domain/journal/summary.ts";
import { versionOf } from "./database.ts";
import { MIGRATIONS } from "./migrations.ts";
import { explain } from "./sqlite-errors.ts";
import { decode } from "./tables.ts";

const SMALLEST_PAGE_BYTES = 512;
const BUSY_TIMEOUT_MS = 5000;
/** `SQLITE_ERROR` is a missing table or column, since the queries are fixed. */
const DAMAGE_CODES = /^SQLITE_(CORRUPT|NOTADB|ERROR)/;

const JSON_COLUMNS: readonly (readonly [table: string, column: string, schema: z.ZodType])[] = [
  ["entries", "event", eventSchema],
  ["summaries", "summary", summarySchema],
  ["local_issues", "title", z.string()],
  ["local_issues", "body", z.string()],
  ["local_issues", "labels", z.json()],
  ["local_issues", "history", z.json()],
  ["local_comments", "body", z.string()],
  ["local_attachments", "name", z.string()],
  ["local_pull_requests", "title", z.string()],
  ["local_pull_requests", "body", z.string()],
  ["transcripts", "line", z.json()],
];

const verdictSchema = z.tuple([z.object({ integrity_check: z.string() })]);
const rowSchema = z.object({ repo: z.string(), number: z.number(), json: z.unknown() });

/**
 * Says what is damaged in an existing SQLite file, or undefined if nothing is. It changes nothing, and holds up no
 * writer. It throws if the file cannot be checked, as when a newer HydraFlow wrote it.
 */
export function findDamage(file: string): string | undefined {
  const before = statSync(file);
  // SQLite would take an empty file for a new database, and delete the log beside it.
  if (before.size < SMALLEST_PAGE_BYTES) return `it has only ${before.size} bytes`;
  // SQLite would read the missing bytes as zeros.
  if (before.size % SMALLEST_PAGE_BYTES !== 0) return "it is cut off in the middle of a page";
  if (existsSync(`${file}-wal`)) return inspect(file, "mode=ro");
  // With no log, nobody has the file open. `immutable` keeps SQLite from creating one, but also from taking locks.
  const damage = inspect(file, "mode=ro&immutable=1");
  const writtenMeanwhile = statSync(file).mtimeMs !== before.mtimeMs;
  return damage && writtenMeanwhile ? inspect(file, "mode=ro") : damage;
}

function inspect(file: string, parameters: string): string | undefined {
  let connection: Libsql.Database | undefined;
  try {
    connection = new Libsql(`${pathToFileURL(file).href}?${parameters}`);
    connection.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}`);
    const [{ integrity_check: verdict }] = verdictSchema.parse(connection.prepare("pragma integrity_check(1)").all());
    if (verdict !== "ok") return `SQLite's integrity check says "${verdict.split("\n").at(-1)}"`;
    // An older database's rows need not parse until it has been migrated.
    return versionOf(connection, file, MIGRATIONS) === MIGRATIONS.length ? findUnreadableRow(connection) : undefined;
  } catch (error) {
    if (error instanceof Error && "code" in error && DAMAGE_CODES.test(String(error.code))) return messageOf(error);
    throw explain(error, file);
  } finally {
    connection?.close();
  }
}

/** The integrity check covers the file's structure, and not the text inside a row. */
function findUnreadableRow(connection: Libsql.Database): string | undefined {
  for (const [table, column, schema] of JSON_COLUMNS) {
    // As a blob, since libsql aborts the process on text that is not UTF-8.
    const query = `select repo, number, cast(${column} as blob) as json from ${table}`;
    for (const row of connection.prepare(query).iterate()) {
      const { repo, number, json } = rowSchema.parse(row);
      if (!parses(schema, json)) return `a row of #${number} in ${repo} cannot be read (${table}.${column})`;
    }
  }
  return undefined;
}

function parses(schema: z.ZodType, bytes: unknown): boolean {
  if (!(bytes instanceof ArrayBuffer || bytes instanceof Uint8Array)) return false;
  try {
    decode(schema, new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    return true;
  } catch {
    return false;
  }
}
