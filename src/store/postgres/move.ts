import { type Kysely, type RawBuilder, sql } from "kysely";
import { UserError } from "../../domain/errors.ts";
import type { Database } from "../database.ts";
import { batches, decodeText, type Tables } from "../tables.ts";
import type { Dependencies } from "./connections.ts";
import { openPostgres } from "./database.ts";
import { serverAt } from "./errors.ts";

const PAGE = 200;

/** The tables that hold a repository's state, each with its key. Claims stay behind: none outlives its process. */
const KEYS = {
  summaries: ["repo", "number"],
  entries: ["repo", "number", "seq"],
  spending: ["repo", "number", "seq"],
  transcripts: ["repo", "number", "id"],
} as const;
type Table = keyof typeof KEYS;

export interface Move {
  from: Database;
  url: string;
  repos: readonly string[];
  /** The installation id in the markers of the moved issues' comments. */
  installation: string;
}

export interface Moved {
  /** Host, port and name. */
  database: string;
  rows: Record<Table | "pauses" | "facts" | "trains", number>;
}

interface Copy extends Pick<Move, "repos" | "installation"> {
  source: Kysely<Tables>;
  target: Kysely<Tables>;
  database: string;
}

/** Copies the repositories' state into Postgres in one transaction. It only reads `from`. */
export async function moveToPostgres({ from, url, ...what }: Move, dependencies: Dependencies): Promise<Moved> {
  const server = serverAt(url);
  const postgres = await openPostgres(server, dependencies);
  try {
    return await postgres.write(async (target) => {
      const copy: Copy = { ...what, source: from.read, target, database: server.name };
      await sql`select pg_advisory_xact_lock(hashtextextended('hydraflow moves', 0))`.execute(target);
      await assertNoConflict(copy);
      const rows = {
        summaries: await copyTable(copy, "summaries"),
        entries: await copyTable(copy, "entries"),
        spending: await copyTable(copy, "spending"),
        transcripts: await copyTable(copy, "transcripts"),
        pauses: await copyPauses(copy),
        facts: await copyFacts(copy),
        trains: await copyTrains(copy),
      };
      return { database: server.name, rows };
    });
  } finally {
    await postgres.close();
  }
}

async function assertNoConflict({ target, repos, installation, database }: Copy): Promise<void> {
  const present = (await target.selectFrom("summaries").select("repo").distinct().execute()).map(({ repo }) => repo);
  const conflicting = repos.filter((repo) => present.includes(repo));
  if (conflicting.length > 0) {
    throw new UserError(
      `Postgres at ${database} already has journals for ${conflicting.join(", ")}, so nothing was moved. ` +
        "If they are not from an earlier move, point database_url at an empty database.",
    );
  }
  const fact = await target.selectFrom("facts").select("value").where("key", "=", "installation").executeTakeFirst();
  if (present.length > 0 && fact && decodeText(fact.value) !== installation) {
    throw new UserError(
      `Postgres at ${database} holds the journals of another installation, whose fleet would take these issues for ` +
        "someone else's and leave them alone. Nothing was moved. Point database_url at an empty database.",
    );
  }
}

/** Page by page, since transcripts can be larger than memory. */
async function copyTable({ source, target, repos }: Copy, table: Table): Promise<number> {
  const key = sql.join(KEYS[table].map((column) => sql.ref(column)));
  const chosen = sql`from ${sql.table(table)} where repo in (${sql.join(repos)})`;
  const countIn = async (db: Kysely<Tables>, filter: RawBuilder<unknown> = sql``): Promise<number> =>
    (await sql<{ count: number }>`select count(*) as count ${chosen} ${filter}`.execute(db)).rows[0]?.count ?? 0;
  // A preview may have booked its runs there already.
  const booked = table === "spending" ? await countIn(target, sql`and seq < 0`) : 0;
  for (let rest: RawBuilder<unknown> = sql``; ; ) {
    const page = sql<Record<string, unknown>>`select * ${chosen} ${rest} order by ${key} limit ${PAGE}`;
    const { rows } = await page.execute(source);
    const last = rows.at(-1);
    if (!last) break;
    const columns = sql.join(Object.keys(last).map((column) => sql.ref(column)));
    const values = sql.join(rows.map((row) => sql`(${sql.join(Object.values(row))})`));
    await sql`insert into ${sql.table(table)} (${columns}) values ${values}`.execute(target);
    rest = sql`and (${key}) > (${sql.join(KEYS[table].map((column) => last[column]))})`;
  }
  return verified(table, await countIn(source), (await countIn(target)) - booked);
}

/** A pause that Postgres has already stays as it is. */
async function copyPauses({ source, target }: Copy): Promise<number> {
  const pauses = await source.selectFrom("pauses").selectAll().execute();
  for (const batch of batches(pauses)) {
    await target
      .insertInto("pauses")
      .values(batch)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  const scopes = new Set((await target.selectFrom("pauses").select("scope").execute()).map(({ scope }) => scope));
  return verified("pauses", pauses.length, pauses.filter(({ scope }) => scopes.has(scope)).length);
}

async function copyFacts({ source, target, installation }: Copy): Promise<number> {
  const facts = await source.selectFrom("facts").selectAll().execute();
  // Any command that has opened the empty database may have given it an installation of its own.
  await target.deleteFrom("facts").where("key", "=", "installation").execute();
  for (const batch of batches([{ key: "installation", value: JSON.stringify(installation) }, ...facts])) {
    await target
      .insertInto("facts")
      .values(batch)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  const keys = new Set((await target.selectFrom("facts").select("key").execute()).map(({ key }) => key));
  return verified("facts", facts.length, facts.filter(({ key }) => keys.has(key)).length);
}

/** A train knows of a tip that is still to be checked. The other records are found out again. */
async function copyTrains({ source, target, repos }: Copy): Promise<number> {
  const all = await source.selectFrom("records").selectAll().where("kind", "=", "trains").execute();
  const trains = all.filter(({ key }) => repos.some((repo) => key.startsWith(`${repo}:`)));
  for (const train of trains) {
    await target
      .insertInto("records")
      .values(train)
      .onConflict((conflict) => conflict.columns(["kind", "key"]).doUpdateSet(train))
      .execute();
  }
  return trains.length;
}

function verified(table: string, expected: number, found: number): number {
  if (found === expected) return found;
  throw new UserError(
    `SQLite has ${expected} rows of ${table}, but Postgres would have ${found}, so nothing was moved. ` +
      "Stop everything that uses either of them, and try again.",
  );
}
