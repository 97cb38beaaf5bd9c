import type { SelectQueryBuilder } from "kysely";
import type { IssueRef } from "../domain/issue.ts";
import { type Entry, eventSchema } from "../domain/journal/events.ts";
import { summarySchema } from "../domain/journal/summary.ts";
import type { HeldUp, Journals, Period, SummaryRow } from "../ports/store.ts";
import type { Database } from "./database.ts";
import { createJournalWriter } from "./journal-writer.ts";
import { batches, decode, type Tables } from "./tables.ts";

export function createJournals(database: Database): Journals {
  const { read } = database;
  const summaries = read.selectFrom("summaries");
  const countWhere = async (columns: { repo: string; holds_pull_request?: 1 }): Promise<number> => {
    const { count } = await summaries
      .select((eb) => eb.fn.countAll().as("count"))
      .where((eb) => eb.and(columns))
      .executeTakeFirstOrThrow();
    return Number(count);
  };
  const spendingIn = ({ start, end }: Period): SelectQueryBuilder<Tables, "spending", object> =>
    read.selectFrom("spending").where("at", ">=", start).where("at", "<", end);
  return {
    ...createJournalWriter(database),

    async read({ repo, number }: IssueRef): Promise<readonly Entry[]> {
      const rows = await read
        .selectFrom("entries")
        .select(["seq", "at", "event"])
        .where((eb) => eb.and({ repo, number }))
        .orderBy("seq")
        .execute();
      return rows.map(({ seq, at, event }) => ({ seq, at, event: decode(eventSchema, event) }));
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
      // Two queries, since with `or` SQLite scans every issue instead of two ranges of the index.
      const unfinished = await all.where("finished_at", "is", null).execute();
      const recent = all.where("finished_at", ">=", finishedSince ?? 0).orderBy("finished_at", "desc");
      const finished = finishedSince === undefined ? [] : await (limit ? recent.limit(limit) : recent).execute();
      const rows = new Map([...unfinished, ...finished].map((row) => [row.number, row]));
      return [...rows.values()].map(summaryRow).sort((one, other) => one.number - other.number);
    },

    count: (repo) => countWhere({ repo }),
    countPullRequests: (repo) => countWhere({ repo, holds_pull_request: 1 }),

    async waitingFor(repo: string, cause: string, limit?: number): Promise<readonly number[]> {
      const rows = await summaries
        .select("number")
        .where((eb) => eb.and({ repo, waiting_for: cause }))
        .where("finished_at", "is", null)
        .orderBy("number")
        .$if(limit !== undefined, (query) => query.limit(limit ?? 0))
        .execute();
      return rows.map((row) => row.number);
    },

    async heldUp(): Promise<readonly HeldUp[]> {
      const rows = await summaries
        .select(({ fn }) => [
          "repo",
          "problem",
          fn.countAll().as("count"),
          fn.min("number").as("first"),
          fn.min<number | null>("number").filterWhere("needs_person", "=", 1).as("firstInNeed"),
        ])
        .where("problem", "is not", null)
        .groupBy(["problem", "repo"])
        .orderBy("problem")
        .orderBy("repo")
        .execute();
      return rows.map(({ repo, problem, count, first, firstInNeed }) => ({
        repo,
        scope: problem ?? "",
        count: Number(count),
        first: firstInNeed ?? first,
        needsPerson: firstInNeed !== null,
      }));
    },

    async spent(period: Period, repo?: string): Promise<number> {
      const { total } = await spendingIn(period)
        .select((eb) => eb.fn.sum<number | null>("cost_usd").as("total"))
        .$if(repo !== undefined, (query) => query.where("repo", "=", repo ?? ""))
        .executeTakeFirstOrThrow();
      return Number((total ?? 0).toFixed(6));
    },

    async countUnpricedRuns(period: Period): Promise<number> {
      const { count } = await spendingIn(period)
        .select((eb) => eb.fn.count("unpriced").as("count"))
        .executeTakeFirstOrThrow();
      return Number(count);
    },
  };
}

function summaryRow({ repo, number, summary }: IssueRef & { summary: string }): SummaryRow {
  return { repo, number, ...decode(summarySchema, summary) };
}
