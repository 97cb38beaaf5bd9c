import { parseAnswer, type Role } from "../../domain/answers.ts";
import type { AttachedFile } from "../../domain/attached-files.ts";
import { UserError } from "../../domain/errors.ts";
import type { Comment, Issue } from "../../domain/issue.ts";
import type { EventOf } from "../../domain/journal/events.ts";
import { fold } from "../../domain/journal/fold.ts";
import { headOf, type IssueState, type RecordedPlan, type Understanding } from "../../domain/journal/state.ts";
import { summarise } from "../../domain/journal/summary.ts";
import type { RunResult, Usage } from "../../domain/journal/values.ts";
import { allButtons, type Button, revertId } from "../../domain/people/buttons.ts";
import { redoableStages } from "../../domain/people/directives.ts";
import { requestId } from "../../domain/people/requests.ts";
import { blockersInForce, nameOf } from "../../domain/rules/blockers.ts";
import type { WorkStage } from "../../domain/rules/stages.ts";
import { markedComments } from "../../domain/text/posting.ts";
import { readBlockers } from "../../pipeline/blockers.ts";
import type { StoredLine } from "../../ports/store.ts";
import type { Project } from "../wiring/project.ts";
import { filesOf } from "./attachments.ts";
import { type Card, cardOf, unseenCard } from "./board.ts";
import { type Explanation, explanationOf } from "./explain.ts";
import { type InboxItem, inboxItem } from "./inbox.ts";
import { NoSuchIssue, requireIssue } from "./issues.ts";

export interface IssueDetail extends Pick<Understanding, "hints" | "findings" | "brief" | "direction"> {
  plan?: Pick<RecordedPlan, "plan" | "concerns">;
  /** The text of each `/steer`. */
  steering: readonly string[];
  card: Card;
  body: string;
  author: string;
  /** Those of the body. */
  attachments: readonly AttachedFile[];
  /** Why no attachments could be listed, if so. */
  attachmentsError: string | null;
  /** The blockers that are not done, as `#7` or `owner/name#7`. */
  blockedBy: readonly string[];
  /** The logins whose comments reach no prompt, until an `/include`. */
  outsiders: readonly string[];
  /** Who paused it, while it is paused. */
  paused?: string;
  /** What it needs from a person, if anything. */
  request: InboxItem | null;
  /** What a comment must name as its `request`, so that it is refused if the issue has come to wait for something else. */
  requestId: string | null;
  /** All that a person can do now, the request's own buttons first. */
  buttons: readonly Button[];
  /** Set where `/revert` would be followed. That comment names it as its `request`. */
  revertId: string | null;
  /** Why the forge could not be read, if so. The issue is then shown as the journal has it. */
  forgeError: string | null;
  /** The stages that `/redo` can go back to. */
  redoable: readonly WorkStage[];
  /** The story, the gate's decisions and the cost by role. */
  explanation: Explanation;
  /** People's comments on the forge, trusted or not. */
  comments: readonly (Omit<Comment, "bot"> & { attachments: readonly AttachedFile[] })[];
  runs: readonly {
    run: number;
    role: Role;
    agent: string;
    startedAt: number;
    end?: { at: number; result: RunResult["kind"]; usage: Usage };
  }[];
  /** Each run of `check_command`, oldest first. `base` is set for a trial merge, and `output` for a failure. */
  checks: readonly Omit<EventOf<"checked">, "fingerprint">[];
  /** The forge's checks on the open pull request. */
  forgeChecks: readonly { name: string; state: string; url?: string }[];
  /** Failed attempts at the present stage, with their output. */
  failures: IssueState["pass"]["failures"];
  reviews: readonly { run: number; verdict: string; summary: string; findings: readonly string[] }[];
  pullRequest?: IssueState["change"]["pullRequest"];
  /** The commit whose diff there is to show. */
  head?: string;
}

const TRANSCRIPT_PAGE = 500;

export async function issueDetail(project: Project, number: number): Promise<IssueDetail> {
  const { name: repo, store, forge } = project;
  const { issue, forgeError } = await readOrRecall(project, number);
  const entries = await store.journals.read({ repo, number });
  const state = fold(entries);
  const { guidance: steering, paused, change } = state;
  const { hints, findings, brief, direction } = state.understanding;
  const { plan } = state.planning;
  const card =
    entries.length > 0 ? cardOf({ repo, number, ...summarise(state), title: issue.title }) : unseenCard(project, issue);
  const own = new Set(markedComments(issue.comments));
  const files = forgeError === null ? await filesOf(project, issue) : undefined;
  const open = change.pullRequest?.state === "open" ? change.pullRequest : undefined;
  const takesActions = card.state === "open" && card.stage && card.stage !== "merged" && !project.unusable;
  return {
    ...{ hints, findings, brief, direction, steering, paused, body: issue.body, author: issue.author },
    plan: plan && { plan: plan.plan, concerns: plan.concerns },
    ...{ card, forgeError },
    attachments: files?.of() ?? [],
    attachmentsError: files?.error ?? null,
    blockedBy: card.finishedAt === null ? await unfinishedBlockers(project, number, state) : [],
    outsiders: [...new Set(state.commentsLeftOut)],
    request: inboxItem(project, issue, card.waiting, state) ?? null,
    requestId: requestId(state),
    buttons: takesActions ? allButtons(state, card.waiting?.for) : [],
    revertId: project.unusable ? null : revertId(state),
    redoable: redoableStages(state),
    explanation: await explanationOf(project, issue, entries),
    comments: issue.comments
      .filter((comment) => !own.has(comment))
      .map(({ bot: _, ...comment }) => ({ ...comment, attachments: files?.of(comment.id) ?? [] })),
    runs: state.runs.map(({ run, role, agent, startedAt, end }) => ({
      ...{ run, role, agent, startedAt },
      end: end && { at: end.at, result: end.result.kind, usage: end.usage },
    })),
    checks: change.checks.map(({ fingerprint: _, ...check }) => check),
    forgeChecks: (open && (await forge.server?.readChecks(open.head).catch(() => []))) ?? [],
    failures: state.pass.failures,
    reviews: state.runs.flatMap(({ run, role, end }) => {
      const parsed =
        role === "review" && end?.result.kind === "answer" ? parseAnswer(role, end.result.answer) : undefined;
      return parsed?.ok ? [{ run, ...parsed.answer }] : [];
    }),
    pullRequest: change.pullRequest,
    head: headOf(change),
  };
}

/** One that could not be read is not known to be done, so it is listed. */
async function unfinishedBlockers(project: Project, number: number, state: IssueState): Promise<readonly string[]> {
  try {
    const { all, open, stuck } = await readBlockers({ ...project, repo: project.name }, number, state);
    const firstUnread = all.findIndex((name) => stuck?.blockers.includes(name));
    return stuck ? [...new Set([...open, ...all.slice(firstUnread)])] : open;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return blockersInForce(state, project.settings.forge.repo).map(nameOf);
  }
}

/** A forge that cannot be read must not hide an issue that is on record. */
async function readOrRecall(project: Project, number: number): Promise<{ issue: Issue; forgeError: string | null }> {
  try {
    return { issue: await requireIssue(project, number), forgeError: null };
  } catch (error) {
    const state = fold(await project.store.journals.read({ repo: project.name, number }));
    if (!(error instanceof UserError) || error instanceof NoSuchIssue || state.revision === 0) throw error;
    const { title, body, author, labels, open, updatedAt } = state;
    const recorded = { number, title, body, author, labels, updatedAt, comments: [], history: [] };
    return { issue: { ...recorded, state: open ? "open" : "closed" }, forgeError: error.message };
  }
}

/** The next page of the issue's transcripts. An empty one is the end, for now. */
export function transcriptPage(
  { name, store }: Project,
  number: number,
  after: number,
): Promise<readonly StoredLine[]> {
  return store.transcripts.read({ repo: name, number }, after, TRANSCRIPT_PAGE);
}
