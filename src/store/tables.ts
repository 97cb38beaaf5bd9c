import type { ColumnType } from "kysely";
import { z } from "zod";

/** Text from people and agents is stored as JSON, because SQLite cuts text at a NUL and Postgres refuses one. */
type Json = string;

interface OfIssue {
  repo: string;
  number: number;
}

export interface Tables {
  claims: OfIssue & { epoch: number };
  entries: OfIssue & { seq: number; at: number; event: Json };
  /** The columns beside `summary` repeat parts of it, so that they can be indexed. */
  summaries: OfIssue & {
    summary: Json;
    finished_at: number | null;
    waiting_for: string | null;
    holds_pull_request: 0 | 1;
    problem: string | null;
    needs_person: 0 | 1 | null;
  };
  /** A run that reported no cost is `unpriced`, and adds nothing to the sum. */
  spending: OfIssue & { seq: number; at: number; cost_usd: number; unpriced: 1 | null };
  transcripts: OfIssue & { id: number; run: number; line: Json };
  pauses: { scope: string; reason: Json; until: number | null; strikes: number };
  facts: { key: string; value: Json };
  records: { kind: string; key: string; value: Json };

  /** `revision` counts the writes to a repository's issues. */
  local_repos: { repo: string; revision: number };
  local_issues: OfIssue & {
    title: Json;
    body: Json;
    state: "open" | "closed";
    not_planned: 1 | null;
    labels: Json;
    history: Json;
    updated_at: number;
    revision: number;
  };
  local_comments: OfIssue & { id: number; body: Json; at: number; edited_at: number | null };
  local_attachments: OfIssue & {
    /** 0 for the issue's body. */
    comment: number;
    position: number;
    name: Json;
    size: number;
    /** Null where the file was too large to keep. */
    bytes: ColumnType<ArrayBuffer | null, Buffer | null, never>;
  };
  local_pull_requests: {
    repo: string;
    number: number;
    branch: string;
    /** Null in a row of format 1, where it means the project's base. */
    base_branch: string | null;
    title: Json;
    body: Json;
    state: "open" | "merged" | "closed";
    /** Where the branch and the base were when last read. */
    head: string;
    base: string;
    /** The commit that the base was about to be moved to. It is written first, so that a kill leaves a trace. */
    merge_commit: string | null;
    /** The date of that commit, kept while head and base stay put, so that a retry builds the same one. */
    merge_at: number | null;
  };
}

export function decode<T>(schema: z.ZodType<T>, stored: Json): T {
  return schema.parse(JSON.parse(stored));
}

const text = z.string();

export function decodeText(stored: Json): string {
  return decode(text, stored);
}

/** Splits rows so that no insert passes the database's limit on parameters. */
export function* batches<Row>(rows: readonly Row[]): Generator<Row[]> {
  const size = 200;
  for (let start = 0; start < rows.length; start += size) yield rows.slice(start, start + size);
}
