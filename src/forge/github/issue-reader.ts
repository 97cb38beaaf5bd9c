import { z } from "zod";
import { ForgeUnavailable } from "../../domain/errors.ts";
import type { Comment, HistoryEntry, Issue } from "../../domain/issue.ts";
import { timesOf } from "../comment-times.ts";
import { readBlockers } from "./blockers.ts";
import type { Client } from "./client.ts";
import { bodyOf, hasIssuesOff } from "./errors.ts";
import { headerOf, type IssueList } from "./issue-list.ts";
import type { Repository } from "./repository.ts";
import { issue, type RawIssue, text, time, user } from "./schemas.ts";

/** The timeline has dozens of kinds of entry, and some have no id or time. */
const entry = z.object({
  event: text,
  id: z.number().nullish().catch(undefined),
  actor: user,
  user: z.unknown().optional(),
  created_at: time.catch(0),
  updated_at: time.catch(0),
  body: text.catch(""),
  label: z.object({ name: z.string() }).optional().catch(undefined),
});
type Entry = z.infer<typeof entry>;

const CLOSED_AS: Readonly<Record<string, Issue["closedAs"]>> = {
  completed: "completed",
  not_planned: "not_planned",
  duplicate: "not_planned",
};

const lastEditQuery = (
  field: "issue" | "pullRequest",
): string => `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue: ${field}(number: $number) { lastEditedAt } }
}`;
const lastEdit = z.object({ repository: z.object({ issue: z.object({ lastEditedAt: time.nullable() }) }) });

export interface IssueReader {
  read(number: number): Promise<Issue | undefined>;
  editedSince(number: number, since: number): Promise<boolean>;
}

export function createIssueReader(client: Client, repository: Repository, list: IssueList): IssueReader {
  const { repo } = client.options;

  async function readAlone(number: number): Promise<RawIssue | undefined> {
    const reply = await client.confirmNotFound(() => client.fetch(`${client.root}/issues/${number}`));
    if (reply.status === 404 || (reply.status === 410 && !hasIssuesOff(reply))) return undefined;
    const raw = bodyOf(reply, issue);
    // GitHub redirects both for an issue that was transferred and for a repository that was renamed.
    const isIn = (name: string): boolean => raw.repository_url.toLowerCase().endsWith(`/${name.toLowerCase()}`);
    return isIn(repo) || isIn((await repository.details()).full_name) ? raw : undefined;
  }

  async function readWhole(number: number): Promise<{ raw: RawIssue; timeline: Entry[] } | undefined> {
    const raw = (await list.findRecent(number)) ?? (await readAlone(number));
    if (!raw) return undefined;
    return { raw, timeline: await client.list(`${client.root}/issues/${number}/timeline`, z.array(entry)) };
  }

  return {
    async read(number: number): Promise<Issue | undefined> {
      const whole = await readWhole(number);
      if (!whole) return undefined;
      const { raw, timeline } = whole;
      const comments = timeline.flatMap(commentOf);
      const history = timeline.flatMap(historyEntryOf).sort((one, other) => one.id - other.id);
      return {
        ...headerOf(raw, comments.length),
        ...{ body: raw.body, author: raw.user.login, comments, history, closedAs: closedAs(raw) },
        blockedBy: hasBlockers(raw, timeline) ? await readBlockers(client, raw) : [],
      };
    },

    /** An edit in the same second as `since` counts, since their order is unknown. */
    async editedSince(number: number, since: number): Promise<boolean> {
      const from = Math.floor(since / 1000) * 1000;
      const whole = await readWhole(number);
      if (!whole) return true;
      const { raw, timeline } = whole;
      if (timeline.some(({ event, created_at }) => event === "renamed" && created_at >= from)) return true;

      const [owner, name] = repo.split("/");
      const query = lastEditQuery(raw.pull_request ? "pullRequest" : "issue");
      const answer = await client.graphql(query, { owner, name, number }, lastEdit).catch((error: unknown) => {
        if (error instanceof ForgeUnavailable) throw error;
      });
      if (answer && "data" in answer) return (answer.data.repository.issue.lastEditedAt ?? -1) >= from;
      const explained = timeline.some((done) => [done.created_at, done.updated_at].includes(raw.updated_at));
      return raw.updated_at > from && !explained;
    },
  };
}

function closedAs({ state, state_reason, pull_request }: RawIssue): Issue["closedAs"] {
  if (state === "open") return undefined;
  if (pull_request) return pull_request.merged_at ? "completed" : "not_planned";
  return CLOSED_AS[state_reason];
}

/** The counts are not sent with every issue. */
function hasBlockers({ issue_dependencies_summary: counts }: RawIssue, timeline: readonly Entry[]): boolean {
  return counts ? counts.total_blocked_by > 0 : timeline.some(({ event }) => event === "blocked_by_added");
}

function commentOf(entry: Entry): Comment[] {
  if (entry.event !== "commented" || !entry.id) return [];
  const { login, bot } = entry.user ? user.parse(entry.user) : entry.actor;
  return [{ id: entry.id, author: login, bot, body: entry.body, ...timesOf(entry) }];
}

function historyEntryOf({ event, id, actor, created_at, label }: Entry): HistoryEntry[] {
  if (!id) return [];
  const done = { id, actor: actor.login, at: created_at };
  if (event === "closed" || event === "reopened") return [{ ...done, kind: event }];
  if (event === "labeled" && label) return [{ ...done, kind: "labelled", label: label.name }];
  if (event === "unlabeled" && label) return [{ ...done, kind: "unlabelled", label: label.name }];
  return [];
}
