import type { Kysely } from "kysely";
import { ClaimLost } from "../domain/errors.ts";
import { type Entry, eventSchema } from "../domain/events.ts";
import type { IssueRef } from "../domain/issue.ts";
import { type Summary, summarySchema } from "../domain/summary.ts";
import type { Claim, Journals, SummaryRow } from "../ports/store.ts";
import type { Database } from "./database.ts";
import { batches, decode, type Tables } from "./tables.ts";

export function createJournals({ read, write }: Database): Journals {
  const summaries = read.selectFrom("summaries");
  return {
    claim({ repo, number }: IssueRef): Promise<Claim> {
      // A claim only fences off other workers, and none of them outlives a power cut.
      return write(
        (db) =>
          db
            .insertInto("claims")
            .values({ repo, number, epoch: 1 })
            .onConflict((conflict) =>
              conflict.columns(["repo", "number"]).doUpdateSet((eb) => ({ epoch: eb("claims.epoch", "+", 1) })),
            )
            .returningAll()
            .executeTakeFirstOrThrow(),
        { flush: false },
      );
    },

    async read({ repo, number }: IssueRef): Promise<readonly Entry[]> {
      const rows = await read
        .selectFrom("entries")
        .select(["seq", "at", "event"])
        .where((eb) => eb.and({ repo, number }))
        .orderBy("seq")
        .execute();
      return rows.map(({ seq, at, event }) => ({ seq, at, event: decode(eventSchema, event) }));
    },

    append(claim: Claim, entries: readonly Entry[], summary: Summary): Promise<void> {
      return write(async (db) => {
        await holdClaim(db, claim);
        await insertEntries(db, claim, entries);
        await replaceSummary(db, claim, summary);
      });
    },

    async summary({ repo, number }: IssueRef): Promise<SummaryRow | undefined> {
      const row = await summaries
        .select(["repo", "number", "summary"])
        .where((eb) => eb.and({ repo, number }))
        .executeTakeFirst();
      return row && summaryRow(row);
    },

    async summariesOf(repo: string, numbers: readonly number[]): Promise<ReadonlyMap<number, SummaryRow>> {
      const all = summaries.select(["repo", "number", "summary"]).where("repo", "=", repo);
      const found = new Map<number, SummaryRow>();
      for (const batch of batches(numbers)) {
        for (const row of await all.where("number", "in", batch).execute()) found.set(row.number, summaryRow(row));
      }
      return found;
    },

    async summaries(repo: string, finishedSince?: number, limit?: number): Promise<readonly SummaryRow[]> {
      const all = summaries.select(["repo", "number", "summary"]).where("repo", "=", repo);
      // Two queries, since with `or` SQLite walks every issue on record in place of two ranges of the index.
      const unfinished = await all.where("finished_at", "is", null).execute();
      const recent = all.where("finished_at", ">=", finishedSince ?? 0).orderBy("finished_at", "desc");
      const finished = finishedSince === undefined ? [] : await (limit ? recent.limit(limit) : recent).execute();
      const rows = new Map([...unfinished, ...finished].map((row) => [row.number, row]));
      return [...rows.values()].map(summaryRow).sort((one, other) => one.number - other.number);
    },

    async countPullRequests(repo: string): Promise<number> {
      const { count } = await summaries
        .select((eb) => eb.fn.countAll().as("count"))
        .where((eb) => eb.and({ repo, holds_pull_request: 1 }))
        .executeTakeFirstOrThrow();
      return Number(count);
    },

    async waitingFor(repo: string, cause: string, limit: number): Promise<readonly number[]> {
      const rows = await summaries
        .select("number")
        .where((eb) => eb.and({ repo, waiting_for: cause }))
        .where("finished_at", "is", null)
        .orderBy("number")
        .limit(limit)
        .execute();
      return rows.map((row) => row.number);
    },

    async spentSince(since: number, repo?: string): Promise<number> {
      const { total } = await read
        .selectFrom("spending")
        .select((eb) => eb.fn.sum<number | null>("cost_usd").as("total"))
        .where("at", ">=", since)
        .$if(repo !== undefined, (query) => query.where("repo", "=", repo ?? ""))
        .executeTakeFirstOrThrow();
      return Number((total ?? 0).toFixed(6));
    },
  };
}

/** An update, not a read, so that a database with row locks keeps a rival claim out until the commit. */
async function holdClaim(db: Kysely<Tables>, { repo, number, epoch }: Claim): Promise<void> {
  const { numUpdatedRows } = await db
    .updateTable("claims")
    .set({ epoch })
    .where((eb) => eb.and({ repo, number, epoch }))
    .executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) throw new ClaimLost(`Issue ${number} of ${repo} has been claimed by another worker.`);
}

async function insertEntries(db: Kysely<Tables>, { repo, number }: IssueRef, entries: readonly Entry[]): Promise<void> {
  const rows = entries.map(({ seq, at, event }) => ({ repo, number, seq, at, event: JSON.stringify(event) }));
  for (const batch of batches(rows)) await db.insertInto("entries").values(batch).execute();
  for (const { seq, at, event } of entries) {
    if (event.type !== "run_finished" || event.usage.costUsd === undefined) continue;
    await db.insertInto("spending").values({ repo, number, seq, at, cost_usd: event.usage.costUsd }).execute();
  }
}

async function replaceSummary(db: Kysely<Tables>, { repo, number }: IssueRef, summary: Summary): Promise<void> {
  const columns = {
    summary: JSON.stringify(summary),
    finished_at: summary.finishedAt,
    waiting_for: summary.waiting?.for ?? null,
    holds_pull_request: summary.holdsPullRequest ? 1 : 0,
  } as const;
  await db
    .insertInto("summaries")
    .values({ repo, number, ...columns })
    .onConflict((conflict) => conflict.columns(["repo", "number"]).doUpdateSet(columns))
    .execute();
}

function summaryRow({ repo, number, summary }: IssueRef & { summary: string }): SummaryRow {
  return { repo, number, ...decode(summarySchema, summary) };
}
