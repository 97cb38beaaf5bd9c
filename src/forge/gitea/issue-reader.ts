import { createHash } from "node:crypto";
import { UserError } from "../../domain/errors.ts";
import type { Comment, HistoryEntry, Issue, IssueHeader } from "../../domain/issue.ts";
import type { Changes } from "../../ports/forge.ts";
import { timesOf } from "../comment-times.ts";
import { readBlockers } from "./blockers.ts";
import type { Client } from "./client.ts";
import { entrySchema, type GiteaEntry, type GiteaIssue, issueSchema, listOf } from "./schemas.ts";

/** Each poll overlaps the last: times are whole seconds, and a change gets its time before it becomes visible. */
const OVERLAP_MS = 10_000;
const LISTING_ATTEMPTS = 5;
/** The labels of Gitea's own templates, such as `wontfix` and `Status/Abandoned`, and their like. */
const NOT_PLANNED = /(^|[/:] *)(won['’]?t[ -]?fix|duplicate|invalid|abandoned|not[ -]planned)$/i;

function headerOf(issue: GiteaIssue): IssueHeader {
  const { number, title, body, state, comments, updated_at } = issue;
  const labels = [...new Set(issue.labels.map(({ name }) => name))].sort();
  const content = JSON.stringify([updated_at, title, body, state, labels, comments]);
  const version = createHash("sha256").update(content).digest("base64url").slice(0, 22);
  return {
    number,
    title,
    state,
    labels,
    updatedAt: updated_at,
    version,
    commentCount: comments,
    author: issue.user.author,
    ...(issue.pull_request && { isPullRequest: true }),
  };
}

function headersOf(issues: readonly GiteaIssue[]): IssueHeader[] {
  const byNumber = new Map(issues.map((issue) => [issue.number, issue]));
  return [...byNumber.values()].map(headerOf).sort((a, b) => a.number - b.number);
}

/** `began` is the server's time, so that our own clock is never compared with the server's. */
async function search(client: Client, query: string): Promise<{ issues: GiteaIssue[]; began: number }> {
  for (let attempt = 0; attempt < LISTING_ATTEMPTS; attempt++) {
    const issues: GiteaIssue[] = [];
    let first: Pick<Headers, "get"> | undefined;
    let shrank = false;
    for await (const { items, headers } of client.pages(`/issues?${query}`, listOf(issueSchema))) {
      first ??= headers;
      issues.push(...items);
      const total = Number(headers.get("x-total-count") ?? Number.NaN);
      // An issue that left the list shifted the rest, so we may have missed one between two pages.
      shrank ||= total < Number(first.get("x-total-count"));
      if (issues.length >= total) break;
    }
    const newest = issues.reduce((latest, issue) => Math.max(latest, issue.updated_at), 0);
    if (!shrank) return { issues, began: Date.parse(first?.get("date") ?? "") || newest };
  }
  throw new UserError("Gitea's list of issues kept changing while it was read. Try again in a moment.");
}

function since(time: number): string {
  return `since=${new Date(Math.max(time, 0)).toISOString()}`;
}

/** The cursor is the server's time. */
export async function changes(client: Client, cursor: string | undefined): Promise<Changes> {
  const query = cursor === undefined ? "state=open" : `state=all&${since(Number(cursor) - OVERLAP_MS)}`;
  const { issues, began } = await search(client, query);
  return { issues: headersOf(issues), cursor: String(began) };
}

export async function listIssues(client: Client, closedSince: number): Promise<IssueHeader[]> {
  const open = await search(client, "state=open");
  const closed = await search(client, `state=closed&${since(closedSince)}`);
  return headersOf([...open.issues, ...closed.issues.filter((issue) => issue.updated_at >= closedSince)]);
}

function historyEntryOf({ id, type, user, body, label, created_at }: GiteaEntry): HistoryEntry[] {
  const change = { id, actor: user.author, at: created_at };
  if (type === "close" || type === "merge_pull") return [{ ...change, kind: "closed" }];
  if (type === "reopen") return [{ ...change, kind: "reopened" }];
  if (type !== "label" || !label) return [];
  return [{ ...change, kind: body === "1" ? "labelled" : "unlabelled", label: label.name }];
}

export function commentOf({ id, user, body, ...times }: Omit<GiteaEntry, "type">): Comment {
  return { id, ...user, body, ...timesOf(times) };
}

/** Gitea keeps no reason for closing an issue, but a label may give one. */
function closedAs({ state, pull_request, labels }: GiteaIssue): Issue["closedAs"] {
  if (state === "open") return undefined;
  if (pull_request) return pull_request.merged ? "completed" : "not_planned";
  return labels.some(({ name }) => NOT_PLANNED.test(name)) ? "not_planned" : undefined;
}

export async function readIssue(client: Client, number: number): Promise<Issue | undefined> {
  const issue = await client.find(`/issues/${number}`, issueSchema);
  if (!issue) return undefined;
  // Read after the issue, so that the version is never newer than the comments and history.
  const timeline = await client.list(`/issues/${number}/timeline`, listOf(entrySchema));
  // Both ends of a dependency get this entry, however it was made.
  const mayBeBlocked = timeline.some(({ type }) => type === "add_dependency");
  return {
    ...headerOf(issue),
    body: issue.body,
    author: issue.user.author,
    comments: timeline.filter(({ type }) => type === "comment").map(commentOf),
    history: timeline.flatMap(historyEntryOf),
    closedAs: closedAs(issue),
    blockedBy: mayBeBlocked ? await readBlockers(client, number) : [],
  };
}

/**
 * An edit of the body leaves no trace in the API but `updated_at`, which any later comment or label overwrites.
 * So any change to it may hide an edit, and counts as one.
 */
export async function editedSince(client: Client, number: number, time: number): Promise<boolean> {
  return (await client.get(`/issues/${number}`, issueSchema)).updated_at > time;
}
