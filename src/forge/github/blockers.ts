import { z } from "zod";
import type { ForgeBlocker } from "../../domain/issue.ts";
import { HIDDEN_BLOCKER } from "../../domain/issue.ts";
import { type Client, firstPage } from "./client.ts";
import { issue, type RawIssue } from "./schemas.ts";

const blockers = z.array(issue.pick({ number: true, state: true, repository_url: true }));

/** GitHub allows an issue 50 blockers, so one page has them all. A server without the feature has none. */
export async function readBlockers(client: Client, blocked: RawIssue): Promise<ForgeBlocker[]> {
  const path = `${client.root}/issues/${blocked.number}`;
  const listed = (await client.optional(firstPage(`${path}/dependencies/blocked_by`), blockers)) ?? [];
  const visible = listed.map(({ number, state, repository_url: url }) => ({
    ...{ number, state },
    ...(url !== blocked.repository_url && { repo: url.split("/").slice(-2).join("/") }),
  }));

  const open = visible.filter(({ state }) => state === "open").length;
  const countsMore = ({ issue_dependencies_summary: counts }: RawIssue): boolean =>
    counts !== undefined && counts.blocked_by > open && counts.total_blocked_by > visible.length;
  // Read again, since a blocker that was removed a moment ago would look the same.
  return countsMore(blocked) && countsMore(await client.get(path, issue)) ? [...visible, HIDDEN_BLOCKER] : visible;
}
