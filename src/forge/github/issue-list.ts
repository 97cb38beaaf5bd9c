import { createHash } from "node:crypto";
import { z } from "zod";
import type { IssueHeader } from "../../domain/issue.ts";
import { SECOND } from "../../http/retry.ts";
import type { Changes } from "../../ports/forge.ts";
import { type Client, firstPage, PAGE_SIZE } from "./client.ts";
import { issue, type RawIssue } from "./schemas.ts";

/** Times are in whole seconds and a change can be listed late, so each poll overlaps the last by this much. */
const OVERLAP_MS = 30 * SECOND;

const issues = z.array(issue);
const cursorSchema = z.object({ from: z.number(), seen: z.array(z.string()) });

export function headerOf(raw: RawIssue, commentCount: number = raw.comments): IssueHeader {
  const { number, title, body, state } = raw;
  const labels = raw.labels.map(({ name }) => name);
  const counts = raw.issue_dependencies_summary;
  const blockers = counts?.total_blocked_by ? [counts.blocked_by, counts.total_blocked_by] : [];
  const content = JSON.stringify([title, body, state, [...labels].sort(), commentCount, ...blockers]);
  const version = createHash("sha256").update(content).digest("base64url").slice(0, 16);
  const header = { number, title, state, labels, updatedAt: raw.updated_at, version, commentCount };
  return { ...header, author: raw.user.login, ...(raw.pull_request ? { isPullRequest: true } : {}) };
}

/** GitHub's list of issues, which has the pull requests in it too. */
export class IssueList {
  readonly #client: Client;
  readonly #recentPath: string;
  #onFirstPage = new Set<number>();

  constructor(client: Client) {
    this.#client = client;
    this.#recentPath = `${client.root}/issues?state=all&sort=updated&direction=desc`;
  }

  async changes(cursor: string | undefined): Promise<Changes> {
    const last = cursor === undefined ? undefined : cursorSchema.parse(JSON.parse(cursor));
    const recent = await this.#updatedSince(last?.from);
    const from = Math.max(last?.from ?? 0, overlapStart(recent));
    const next = JSON.stringify({ from, seen: recent.filter((raw) => raw.updated_at >= from).map(fingerprint) });

    const seen = new Set(last?.seen);
    const changed = last ? recent.filter((raw) => !seen.has(fingerprint(raw))) : await this.#open();
    return { issues: headers(changed), cursor: next };
  }

  async list(closedSince: number): Promise<readonly IssueHeader[]> {
    const closed = (await this.#updatedSince(closedSince)).filter(({ state }) => state === "closed");
    return headers([...closed, ...(await this.#open())]);
  }

  /** Finds a recently changed issue in the page that the watcher polls. They share an ETag, which saves a request. */
  async findRecent(number: number): Promise<RawIssue | undefined> {
    if (!this.#onFirstPage.has(number)) return undefined;
    const page = await this.#client.get(firstPage(this.#recentPath), issues);
    return page.find((raw) => raw.number === number);
  }

  /** Without `time`, returns the issues changed within `OVERLAP_MS` of the latest change. */
  async #updatedSince(time: number | undefined): Promise<RawIssue[]> {
    const all: RawIssue[] = [];
    const from = (): number => time ?? overlapStart(all);
    for await (const { items: page } of this.#client.pages(this.#recentPath, issues)) {
      if (all.length === 0) this.#onFirstPage = new Set(page.map(({ number }) => number));
      all.push(...page);
      if (page.some((raw) => raw.updated_at < from())) break;
    }
    return all.filter((raw) => raw.updated_at >= from());
  }

  async #open(): Promise<RawIssue[]> {
    const path = `${this.#client.root}/issues?state=open&sort=created&direction=asc`;
    const first = await this.#client.list(path, issues);
    // An issue closed while we page shifts the list, so one can be missed. A second pass costs no quota if nothing changed.
    return first.length < PAGE_SIZE ? first : [...first, ...(await this.#client.list(path, issues))];
  }
}

function overlapStart(newestFirst: readonly RawIssue[]): number {
  return (newestFirst[0]?.updated_at ?? 0) - OVERLAP_MS;
}

function fingerprint(raw: RawIssue): string {
  return `${raw.number}:${raw.updated_at}:${headerOf(raw).version}`;
}

/** Sorted by number. If an issue was listed twice, the later entry wins. */
function headers(listed: readonly RawIssue[]): IssueHeader[] {
  const unique = new Map(listed.map((raw) => [raw.number, headerOf(raw)]));
  return [...unique.values()].sort((one, other) => one.number - other.number);
}
