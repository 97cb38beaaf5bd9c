import type { Comment, Issue } from "../../domain/issue.ts";
import { fold } from "../../domain/journal/fold.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import type { Summary } from "../../domain/journal/summary.ts";
import { directiveIn } from "../../domain/people/comment-text.ts";
import { unreadComments } from "../../domain/people/comments.ts";
import { type Action, actionsFor, type Cause } from "../../domain/people/holds.ts";
import { letterOf } from "../../domain/people/question.ts";
import { needOf } from "../../domain/people/requests.ts";
import type { Project } from "../wiring/project.ts";
import { type Backlog, cardsOf } from "./board.ts";
import { requireIssue } from "./issues.ts";
import { type StatusRow, status } from "./status.ts";

export interface InboxItem {
  /** Names this very request, where the pipeline made one. */
  id: string | null;
  repo: string;
  number: number;
  title: string;
  for: Cause;
  detail: string;
  /** The comment that asked, in Markdown, where there is one. */
  message: string | null;
  question: {
    text: string;
    options: readonly { letter: string; title: string; approach: string; tradeoffs: string; recommended: boolean }[];
  } | null;
  /** What fits as a comment: a directive's verb, or `reply` for plain words. Empty if a comment cannot end the wait. */
  actions: readonly Action[];
  /** A comment is there that the pipeline has yet to act on. */
  answered: boolean;
}

/** Everything that waits for a person, oldest issue first. It asks the forge, since `run` may not be running. */
export async function inbox(project: Project): Promise<{ items: InboxItem[] }> {
  const { issues } = await status(project, { all: false });
  return collect(project, issues, async (number) => (await requireIssue(project, number)).comments);
}

/** The same from inside `run`, where the journal is up to date and no issue need be read again. */
export async function liveInbox(project: Project, backlog: Backlog): Promise<{ items: InboxItem[] }> {
  return collect(project, await cardsOf(project, backlog), async () => []);
}

async function collect(
  { name: repo, store }: Project,
  rows: readonly Pick<StatusRow, "number" | "title" | "waiting">[],
  commentsOf: (number: number) => Promise<readonly Comment[]>,
): Promise<{ items: InboxItem[] }> {
  const items: InboxItem[] = [];
  for (const { number, title, waiting } of rows.filter((row) => actionsFor(row.waiting))) {
    const state = fold(await store.journals.read({ repo, number }));
    const item = inboxItem(repo, { number, title, comments: await commentsOf(number) }, waiting, state);
    if (item) items.push(item);
  }
  return { items };
}

export function inboxItem(
  repo: string,
  { number, title, comments }: Pick<Issue, "number" | "title" | "comments">,
  waiting: Summary["waiting"],
  state: IssueState,
): InboxItem | undefined {
  const actions = actionsFor(waiting);
  if (!waiting || !actions) return undefined;
  const { hold, request } = state.stay;
  const unread = unreadComments(state, comments);
  const question = hold?.question;
  return {
    ...{ id: needOf(state)?.id ?? null, repo, number, title, ...waiting, actions },
    message: hold || waiting.for === "author" ? (request ?? null) : null,
    question: question
      ? {
          text: question.text,
          options: question.options.map((option, index) => ({
            letter: letterOf(index),
            ...option,
            recommended: index === question.recommended,
          })),
        }
      : null,
    answered: unread.some(({ body, bot }) => !bot && (actions.includes("reply") || directiveIn(body))),
  };
}
