import type { Kysely } from "kysely";
import { UserError } from "../../domain/errors.ts";
import type { NewAttachment, NewIssue } from "../../domain/issue.ts";
import { distinctLabels, hasLabel, sameLabel } from "../../domain/labels.ts";
import type { Clock } from "../../ports/clock.ts";
import type { IssueWriter } from "../../ports/forge.ts";
import type { Database } from "../../store/database.ts";
import { batches, decode, type Tables } from "../../store/tables.ts";
import { storeAttachments } from "./attachments.ts";
import { type History, historySchema, labelsSchema } from "./issue-reader.ts";

type IssueRow = Tables["local_issues"];

/** Returns the columns to change, or undefined for no change. `next` has this write's revision and time. */
type Edit = (next: IssueRow, db: Kysely<Tables>) => Promise<Partial<IssueRow> | undefined>;

export function createIssueWriter({ write }: Database, repo: string, clock: Clock): IssueWriter {
  /** Returns the write's revision. */
  function update(number: number, edit: Edit): Promise<number> {
    return write(async (db) => {
      const revision = await nextRevision(db, repo);
      const row = await db
        .selectFrom("local_issues")
        .selectAll()
        .where((eb) => eb.and({ repo, number }))
        .executeTakeFirst();
      if (!row) throw new UserError(`There is no issue ${number}. \`hydraflow status --all\` lists the issues.`);
      // Changes with equal times count as one action, so a later write must get a later time, whatever the clock says.
      const stamps = { revision, updated_at: Math.max(clock.now(), row.updated_at + 1) };
      const columns = await edit({ ...row, ...stamps }, db);
      if (!columns) return revision;
      await db
        .updateTable("local_issues")
        .set({ ...columns, ...stamps })
        .where((eb) => eb.and({ repo, number }))
        .execute();
      return revision;
    });
  }

  /** Closing a closed issue changes only its reason. */
  async function setState(number: number, wanted: Pick<IssueRow, "state" | "not_planned">): Promise<void> {
    await update(number, async (row) => {
      if (row.state === wanted.state) return row.not_planned === wanted.not_planned ? undefined : wanted;
      const kind = wanted.state === "open" ? "reopened" : "closed";
      return { ...wanted, history: appendHistory(row, [{ kind, at: row.updated_at }]) };
    });
  }

  return {
    createIssues(issues: readonly NewIssue[]): Promise<readonly number[]> {
      return write(async (db) => {
        const revision = await nextRevision(db, repo);
        const first = await nextNumber(db, "local_issues", repo);
        const at = clock.now();
        const rows = issues.map((issue, index) => ({ repo, number: first + index, revision, ...newRow(issue, at) }));
        for (const batch of batches(rows)) await db.insertInto("local_issues").values(batch).execute();
        for (const [index, { attachments }] of issues.entries()) {
          await storeAttachments(db, { repo, number: first + index }, attachments);
        }
        return rows.map((row) => row.number);
      });
    },

    async editIssue(number: number, { title, body }: { title?: string; body?: string }): Promise<void> {
      await update(number, async (row) => ({
        title: title === undefined ? row.title : JSON.stringify(title),
        body: body === undefined ? row.body : JSON.stringify(body),
      }));
    },

    closeIssue: (number: number, reason: "completed" | "not_planned"): Promise<void> =>
      setState(number, { state: "closed", not_planned: reason === "not_planned" ? 1 : null }),
    reopenIssue: (number: number): Promise<void> => setState(number, { state: "open", not_planned: null }),

    async addLabels(number: number, wanted: readonly string[]): Promise<void> {
      await update(number, async (row) => {
        const labels = decode(labelsSchema, row.labels);
        const added = distinctLabels(wanted).filter((label) => !hasLabel(labels, label));
        if (added.length === 0) return undefined;
        const history = appendHistory(row, labelled(added, row.updated_at));
        return { labels: JSON.stringify([...labels, ...added]), history };
      });
    },

    async removeLabel(number: number, unwanted: string): Promise<void> {
      await update(number, async (row) => {
        const labels = decode(labelsSchema, row.labels);
        const label = labels.find((present) => sameLabel(present, unwanted));
        if (label === undefined) return undefined;
        const history = appendHistory(row, [{ kind: "unlabelled", label, at: row.updated_at }]);
        return { labels: JSON.stringify(labels.filter((present) => present !== label)), history };
      });
    },

    /** A comment's id is the revision that made it. */
    createComment(number: number, body: string, attachments?: readonly NewAttachment[]): Promise<number> {
      return update(number, async ({ revision, updated_at }, db) => {
        const comment = { repo, number, id: revision, at: updated_at, body: JSON.stringify(body) };
        await db.insertInto("local_comments").values(comment).execute();
        await storeAttachments(db, { repo, number, comment: revision }, attachments);
        return {};
      });
    },

    async editComment(number: number, id: number, body: string): Promise<void> {
      await update(number, async ({ updated_at }, db) => {
        const { numUpdatedRows } = await db
          .updateTable("local_comments")
          .set({ body: JSON.stringify(body), edited_at: updated_at })
          .where((eb) => eb.and({ repo, number, id }))
          .executeTakeFirstOrThrow();
        if (numUpdatedRows === 0n) throw new UserError(`Issue ${number} has no comment ${id}.`);
        return {};
      });
    },
  };
}

export async function nextNumber(
  db: Kysely<Tables>,
  table: "local_issues" | "local_pull_requests",
  repo: string,
): Promise<number> {
  const { last } = await db
    .selectFrom(table)
    .select((eb) => eb.fn.max<number | null>("number").as("last"))
    .where("repo", "=", repo)
    .executeTakeFirstOrThrow();
  return (last ?? 0) + 1;
}

/** Every write locks this row first, so revisions are committed in order. */
async function nextRevision(db: Kysely<Tables>, repo: string): Promise<number> {
  const { revision } = await db
    .insertInto("local_repos")
    .values({ repo, revision: 1 })
    .onConflict((conflict) =>
      conflict.column("repo").doUpdateSet((eb) => ({ revision: eb("local_repos.revision", "+", 1) })),
    )
    .returning("revision")
    .executeTakeFirstOrThrow();
  return revision;
}

function newRow(issue: NewIssue, at: number): Omit<IssueRow, "repo" | "number" | "revision"> {
  const labels = distinctLabels(issue.labels);
  return {
    title: JSON.stringify(issue.title),
    body: JSON.stringify(issue.body),
    state: "open",
    not_planned: null,
    labels: JSON.stringify(labels),
    history: JSON.stringify(labelled(labels, at)),
    updated_at: at,
  };
}

function labelled(labels: readonly string[], at: number): History {
  return labels.map((label) => ({ kind: "labelled", label, at }));
}

function appendHistory(row: IssueRow, changes: History): string {
  return JSON.stringify([...decode(historySchema, row.history), ...changes]);
}
