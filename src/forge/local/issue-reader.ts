import { z } from "zod";
import type { HistoryEntry, Issue, IssueHeader } from "../../domain/issue.ts";
import type { Forge } from "../../ports/forge.ts";
import type { Database } from "../../store/database.ts";
import { type Given, prepared } from "../../store/prepared.ts";
import { decode, decodeText, type Tables } from "../../store/tables.ts";

/** The only person on the local forge. */
export const OPERATOR = "operator";

export const labelsSchema = z.array(z.string());

export const historySchema = z.array(
  z.union([
    z.object({ kind: z.enum(["labelled", "unlabelled"]), label: z.string(), at: z.number() }),
    z.object({ kind: z.enum(["closed", "reopened"]), at: z.number() }),
  ]),
);
export type History = z.infer<typeof historySchema>;

const HEADER = ["number", "title", "state", "labels", "updated_at", "revision"] as const;
type HeaderRow = Pick<Tables["local_issues"], (typeof HEADER)[number]> & { comments: number | null };

type IssueReader = Pick<Forge, "changes" | "listIssues" | "readIssue">;

export function createIssueReader({ read }: Database, repo: string): IssueReader {
  const issues = read.selectFrom("local_issues").where("repo", "=", repo);
  const headers = issues
    .select(HEADER)
    .select((eb) =>
      eb
        .selectFrom("local_comments")
        .select(eb.fn.countAll<number>().as("count"))
        .where("local_comments.repo", "=", repo)
        .whereRef("local_comments.number", "=", "local_issues.number")
        .as("comments"),
    );
  const open = headers.where("state", "=", "open");
  const rowOf = prepared((given: Given<{ number: number }>) =>
    issues.selectAll().where("number", "=", given("number")),
  );
  const commentsOn = prepared((given: Given<Tables["local_issues"]>) =>
    read
      .selectFrom("local_comments")
      .select(["id", "body", "at", "edited_at"])
      .where((eb) => eb.and({ repo, number: given("number") }))
      // Comments newer than the issue's row are left for the next read, so that the two agree.
      .where("id", "<=", given("revision"))
      .orderBy("id"),
  );

  return {
    async changes(cursor: string | undefined): ReturnType<Forge["changes"]> {
      if (cursor === undefined) {
        // Read the revision first, so that a write between the two queries is reported twice instead of lost.
        const now = await read.selectFrom("local_repos").select("revision").where("repo", "=", repo).executeTakeFirst();
        return { issues: byNumber(await open.execute()), cursor: String(now?.revision ?? 0) };
      }
      const rows = await headers.where("revision", ">", Number(cursor)).orderBy("revision").execute();
      return { issues: byNumber(rows), cursor: String(rows.at(-1)?.revision ?? cursor) };
    },

    async listIssues(closedSince: number): Promise<readonly IssueHeader[]> {
      const closed = headers.where("state", "=", "closed").where("updated_at", ">=", closedSince);
      return byNumber(await open.unionAll(closed).execute());
    },

    async readIssue(number: number): Promise<Issue | undefined> {
      const [row] = (await rowOf(read, { number })).rows;
      if (!row) return undefined;
      const { rows: comments } = await commentsOn(read, row);
      return {
        ...headerOf({ ...row, comments: comments.length }),
        body: decodeText(row.body),
        author: OPERATOR,
        closedAs: row.not_planned ? "not_planned" : undefined,
        comments: comments.map(({ id, body, at, edited_at }) => ({
          id,
          author: OPERATOR,
          bot: false,
          body: decodeText(body),
          at,
          editedAt: edited_at ?? undefined,
        })),
        history: decode(historySchema, row.history).map(
          (change, index): HistoryEntry => ({ id: index + 1, actor: OPERATOR, ...change }),
        ),
      };
    },
  };
}

/** Sorted here, because with `order by number` SQLite would scan every issue instead of using the filter's index. */
function byNumber(rows: readonly HeaderRow[]): IssueHeader[] {
  return rows.map(headerOf).sort((one, other) => one.number - other.number);
}

function headerOf({ number, title, state, labels, updated_at, revision, comments }: HeaderRow): IssueHeader {
  const version = { updatedAt: updated_at, version: String(revision), commentCount: comments ?? 0 };
  return { number, title: decodeText(title), state, labels: decode(labelsSchema, labels), ...version };
}
