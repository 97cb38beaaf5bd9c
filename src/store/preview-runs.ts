import { randomInt } from "node:crypto";
import type { IssueRef } from "../domain/issue.ts";
import { isUnpriced } from "../domain/rules/spending.ts";
import type { AgentReport } from "../ports/agent.ts";
import type { Booking, Period, PreviewRuns } from "../ports/store.ts";
import type { Database } from "./database.ts";

/** These runs are the rows of `spending` with a negative `seq`, which no journal's entry has. */
export function createPreviewRuns({ read, write }: Database): PreviewRuns {
  return {
    async book({ repo, number }: IssueRef, at: number): Promise<Booking> {
      // Random, so that two previews of one issue need not take turns.
      const key = { repo, number, seq: -randomInt(1, 2 ** 31) };
      await write((db) =>
        db
          .insertInto("spending")
          .values({ ...key, at, cost_usd: 0, unpriced: 1 })
          .execute(),
      );
      return {
        async settle(report: AgentReport, endedAt: number): Promise<void> {
          const { costUsd = 0 } = report.usage;
          await write(async (db) => {
            await db
              .deleteFrom("spending")
              .where((eb) => eb.and(key))
              .execute();
            if (report.result.kind === "unavailable" && costUsd === 0) return;
            await db
              .insertInto("spending")
              .values({ ...key, at: endedAt, cost_usd: costUsd, unpriced: isUnpriced(report) ? 1 : null })
              .execute();
          });
        },
      };
    },

    async list({ start, end }: Period, repo: string): ReturnType<PreviewRuns["list"]> {
      const rows = await read
        .selectFrom("spending")
        .select(["at", "cost_usd", "unpriced"])
        .where("repo", "=", repo)
        .where("seq", "<", 0)
        .where("at", ">=", start)
        .where("at", "<", end)
        .orderBy("at")
        .execute();
      return rows.map(({ at, cost_usd, unpriced }) => (unpriced ? { at } : { at, costUsd: cost_usd }));
    },
  };
}
