import { ClaimLost } from "../domain/errors.ts";
import type { IssueRef } from "../domain/issue.ts";
import type { Entry } from "../domain/journal/events.ts";
import type { Summary } from "../domain/journal/summary.ts";
import { isUnpriced } from "../domain/rules/spending.ts";
import type { Claim, Journals } from "../ports/store.ts";
import type { Database } from "./database.ts";
import { type Given, prepared } from "./prepared.ts";
import type { Tables } from "./tables.ts";

export function createJournalWriter({ read, write }: Database): Pick<Journals, "claim" | "append"> {
  // An update instead of a read, so that the row lock blocks a competing claim until the commit.
  const holdClaim = prepared((given: Given<Claim>) =>
    read
      .updateTable("claims")
      .set({ epoch: given("epoch") })
      .where((eb) => eb.and({ repo: given("repo"), number: given("number"), epoch: given("epoch") })),
  );
  const insertEntry = prepared((given: Given<Tables["entries"]>) =>
    read.insertInto("entries").values({
      repo: given("repo"),
      number: given("number"),
      seq: given("seq"),
      at: given("at"),
      event: given("event"),
    }),
  );
  const replaceSummary = prepared((given: Given<Tables["summaries"]>) => {
    const columns = {
      summary: given("summary"),
      finished_at: given("finished_at"),
      waiting_for: given("waiting_for"),
      holds_pull_request: given("holds_pull_request"),
      problem: given("problem"),
      needs_person: given("needs_person"),
    };
    return read
      .insertInto("summaries")
      .values({ repo: given("repo"), number: given("number"), ...columns })
      .onConflict((conflict) => conflict.columns(["repo", "number"]).doUpdateSet(columns));
  });

  return {
    claim({ repo, number }: IssueRef): Promise<Claim> {
      // No flush: a claim only excludes other workers, and none of them survives a power cut.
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

    append(claim: Claim, entries: readonly Entry[], summary: Summary): Promise<void> {
      const { repo, number } = claim;
      return write(async (db) => {
        const { numAffectedRows } = await holdClaim(db, claim);
        if (!numAffectedRows) throw new ClaimLost(`Issue ${number} of ${repo} has been claimed by another worker.`);
        for (const { seq, at, event } of entries) {
          await insertEntry(db, { repo, number, seq, at, event: JSON.stringify(event) });
          if (event.type !== "run_finished") continue;
          const cost = { cost_usd: event.usage.costUsd ?? 0, unpriced: isUnpriced(event) ? (1 as const) : null };
          await db
            .insertInto("spending")
            .values({ repo, number, seq, at, ...cost })
            .execute();
        }
        await replaceSummary(db, {
          repo,
          number,
          summary: JSON.stringify(summary),
          finished_at: summary.finishedAt,
          waiting_for: summary.waiting?.for ?? null,
          holds_pull_request: summary.holdsPullRequest ? 1 : 0,
          problem: summary.problem?.scope ?? null,
          needs_person: summary.problem?.needsPerson ? 1 : 0,
        });
      });
    },
  };
}
