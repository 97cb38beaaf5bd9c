import { z } from "zod";
import type { IssueRef } from "../domain/issue.ts";
import type { TranscriptLine } from "../ports/agent.ts";
import type { StoredLine, Transcripts } from "../ports/store.ts";
import type { Database } from "./database.ts";
import { batches, decode } from "./tables.ts";

const lineSchema = z.object({ kind: z.enum(["prompt", "text", "tool", "output", "note"]), text: z.string() });

export function createTranscripts({ read, write }: Database): Transcripts {
  return {
    async append({ repo, number }: IssueRef, run: number, lines: readonly TranscriptLine[]): Promise<void> {
      if (lines.length === 0) return;
      await write(
        async (db) => {
          const { last } = await db
            .selectFrom("transcripts")
            .select((eb) => eb.fn.max<number | null>("id").as("last"))
            .where((eb) => eb.and({ repo, number }))
            .executeTakeFirstOrThrow();
          const first = (last ?? 0) + 1;
          const rows = lines.map((line, index) => ({
            repo,
            number,
            id: first + index,
            run,
            line: JSON.stringify(line),
          }));
          for (const batch of batches(rows)) await db.insertInto("transcripts").values(batch).execute();
        },
        { flush: false },
      );
    },

    async read({ repo, number }: IssueRef, after: number, limit: number): Promise<readonly StoredLine[]> {
      const rows = await read
        .selectFrom("transcripts")
        .select(["id", "run", "line"])
        .where((eb) => eb.and({ repo, number }))
        .where("id", ">", after)
        .orderBy("id")
        .limit(limit)
        .execute();
      return rows.map(({ id, run, line }) => ({ id, run, ...decode(lineSchema, line) }));
    },

    async finishedBefore(repo: string, time: number): Promise<readonly number[]> {
      const rows = await read
        .selectFrom("summaries")
        .select("number")
        .where("repo", "=", repo)
        .where("finished_at", "<", time)
        .where(({ exists, selectFrom }) =>
          exists(
            selectFrom("transcripts")
              .select("id")
              .where("transcripts.repo", "=", repo)
              .whereRef("transcripts.number", "=", "summaries.number"),
          ),
        )
        .execute();
      return rows.map((row) => row.number);
    },

    async remove({ repo, number }: IssueRef): Promise<void> {
      await write((db) =>
        db
          .deleteFrom("transcripts")
          .where((eb) => eb.and({ repo, number }))
          .execute(),
      );
    },
  };
}
