import type { ColumnDataType, CreateTableBuilder, Kysely } from "kysely";
import type { Tables } from "./tables.ts";

export type Migration = (db: Kysely<Tables>) => Promise<void>;

/** A database's version is the number of these that it has had. Add to the end; never change a released one. */
export const MIGRATIONS: readonly Migration[] = [
  createTables,
  addBaseBranch,
  addProblems,
  addUnpricedRuns,
  addAttachments,
];

type Columns = Readonly<Record<string, ColumnDataType>>;

async function createTables(db: Kysely<Tables>): Promise<void> {
  const table = async (name: string, key: Columns, required: Columns, optional: Columns = {}): Promise<void> => {
    let builder: CreateTableBuilder<string, string> = db.schema.createTable(name);
    for (const [column, type] of Object.entries({ ...key, ...required })) {
      builder = builder.addColumn(column, type, (definition) => definition.notNull());
    }
    for (const [column, type] of Object.entries(optional)) builder = builder.addColumn(column, type);
    await builder.addPrimaryKeyConstraint(`${name}_key`, Object.keys(key)).execute();
  };
  const index = (name: string, columns: string[]): Promise<void> =>
    db.schema
      .createIndex(`${name}_by_${columns.join("_")}`)
      .on(name)
      .columns(columns)
      .execute();
  const numbered: Columns = { repo: "text", number: "integer" };

  await table("claims", numbered, { epoch: "integer" });
  await table("entries", { ...numbered, seq: "integer" }, { at: "bigint", event: "text" });
  await table(
    "summaries",
    numbered,
    { summary: "text", holds_pull_request: "integer" },
    { finished_at: "bigint", waiting_for: "text" },
  );
  await index("summaries", ["repo", "finished_at"]);
  await index("summaries", ["repo", "holds_pull_request"]);
  await index("summaries", ["repo", "waiting_for", "finished_at", "number"]);
  await table("spending", { ...numbered, seq: "integer" }, { at: "bigint", cost_usd: "double precision" });
  await index("spending", ["at", "cost_usd"]);
  await table("transcripts", { ...numbered, id: "integer" }, { run: "integer", line: "text" });
  await table("pauses", { scope: "text" }, { reason: "text", strikes: "integer" }, { until: "bigint" });
  await table("facts", { key: "text" }, { value: "text" });

  await table("local_repos", { repo: "text" }, { revision: "bigint" });
  await table("local_issues", numbered, {
    state: "text",
    updated_at: "bigint",
    revision: "bigint",
    title: "text",
    labels: "text",
    history: "text",
    body: "text",
  });
  await index("local_issues", ["repo", "revision"]);
  await index("local_issues", ["repo", "state", "updated_at"]);
  await table("local_comments", { ...numbered, id: "bigint" }, { at: "bigint", body: "text" });
  await table(
    "local_pull_requests",
    numbered,
    { branch: "text", state: "text", head: "text", base: "text", title: "text", body: "text" },
    { merge_commit: "text", merge_at: "bigint" },
  );
  await index("local_pull_requests", ["repo", "branch", "number"]);
  await index("local_pull_requests", ["repo", "merge_commit"]);
}

async function addBaseBranch(db: Kysely<Tables>): Promise<void> {
  await db.schema.alterTable("local_pull_requests").addColumn("base_branch", "text").execute();
}

async function addProblems(db: Kysely<Tables>): Promise<void> {
  await db.schema.alterTable("summaries").addColumn("problem", "text").execute();
  await db.schema.alterTable("summaries").addColumn("needs_person", "integer").execute();
  await db.schema
    .createIndex("summaries_by_problem")
    .on("summaries")
    .columns(["problem", "repo", "needs_person", "number"])
    .where("problem", "is not", null)
    .execute();
  await db.schema
    .createTable("records")
    .addColumn("kind", "text", (column) => column.notNull())
    .addColumn("key", "text", (column) => column.notNull())
    .addColumn("value", "text", (column) => column.notNull())
    .addPrimaryKeyConstraint("records_key", ["kind", "key"])
    .execute();
}

async function addUnpricedRuns(db: Kysely<Tables>): Promise<void> {
  await db.schema.alterTable("spending").addColumn("unpriced", "integer").execute();
}

async function addAttachments(db: Kysely<Tables>): Promise<void> {
  await db.schema.alterTable("local_issues").addColumn("not_planned", "integer").execute();
  await db.schema.alterTable("local_comments").addColumn("edited_at", "bigint").execute();
  await db.schema
    .createTable("local_attachments")
    .addColumn("repo", "text", (column) => column.notNull())
    .addColumn("number", "integer", (column) => column.notNull())
    .addColumn("comment", "bigint", (column) => column.notNull())
    .addColumn("position", "integer", (column) => column.notNull())
    .addColumn("name", "text", (column) => column.notNull())
    .addColumn("size", "bigint", (column) => column.notNull())
    // Postgres has no `blob`, and SQLite keeps bytes as they are under any name of a type.
    .addColumn("bytes", "bytea")
    .addPrimaryKeyConstraint("local_attachments_key", ["repo", "number", "comment", "position"])
    .execute();
}
