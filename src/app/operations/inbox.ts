import { messageOf } from "../../domain/errors.ts";
import type { Issue } from "../../domain/issue.ts";
import { fold } from "../../domain/journal/fold.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { type Summary, summarise } from "../../domain/journal/summary.ts";
import type { Suspect } from "../../domain/journal/values.ts";
import { type Button, buttonsFor, requestButtons, revertId } from "../../domain/people/buttons.ts";
import { directiveIn } from "../../domain/people/comment-text.ts";
import { unreadComments } from "../../domain/people/comments.ts";
import { redoableStages } from "../../domain/people/directives.ts";
import { type Action, actionsFor, CAUSES, type Cause, PROBLEM_TITLES } from "../../domain/people/holds.ts";
import { letterOf } from "../../domain/people/question.ts";
import { needOf, requestId } from "../../domain/people/requests.ts";
import type { WorkStage } from "../../domain/rules/stages.ts";
import { type ChangePreview, changePreview } from "../../domain/text/change-preview.ts";
import type { OpenProblem } from "../../pipeline/problems/list.ts";
import { gather, type Installation } from "../wiring/installation.ts";
import type { Project } from "../wiring/project.ts";
import { type Backlog, cardsOf, problemsOf } from "./board.ts";
import { requireIssue } from "./issues.ts";
import { type StatusRow, status } from "./status.ts";

export interface InboxItem {
  /** Names what the pipeline has asked for. Null for a problem, and where a person stopped the issue. */
  id: string | null;
  /** Names this very request, a stop or a pause too. Null for a problem, and for an issue that has yet to be read. */
  request_id: string | null;
  repo: string;
  number: number;
  title: string;
  /** It is about somebody else's pull request. */
  adopted: boolean;
  /** It is about the revert of the issue's change. */
  reverting: boolean;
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
  /** The same with their labels, and what ends a pause beside the request. */
  buttons: readonly Button[];
  /** The stages that `/redo` can go back to. */
  redoable: readonly WorkStage[];
  /** Set where the decision is about a change. */
  change: ChangePreview | null;
  /** A comment is there that the pipeline has yet to act on. */
  answered: boolean;
  /** Set for a problem of a whole repository or provider: how many issues wait for it. `number` is the first, or 0. */
  holds_up?: number;
  /** Set for such a problem, as in the overview. */
  scope?: string;
  /** Set for a red base: the issues that merged right before. `request_id` is null for one that cannot be reverted now. */
  suspects?: readonly (Suspect & { request_id: string | null })[];
}

/** Everything that waits for a person: problems, then issues from the oldest. It asks the forge, since `run` may not be running. */
export async function inbox(installation: Installation): Promise<{ items: InboxItem[] }> {
  const problems = await problemsOf(installation);
  const ofIssues = await gather(installation, (project) =>
    readFromForge(project).catch(async (error: unknown) => {
      // The item that says what is wrong with the forge must not need the forge.
      if (!problems.some(({ repo }) => repo === project.name)) throw error;
      project.log.warn(`Showing ${project.name} as it was last seen: ${messageOf(error)}`);
      return collect(project, await project.store.journals.summaries(project.name), "journal");
    }),
  );
  return { items: [...(await problemItems(installation, problems)), ...ofIssues] };
}

/** The same from inside `run`, where the journal is up to date and no issue need be read again. */
export async function liveInbox(installation: Installation, backlog: Backlog): Promise<{ items: InboxItem[] }> {
  const problems = await problemsOf(installation);
  const ofIssues = await gather(installation, async (project) => {
    const unfinished = await project.store.journals.summaries(project.name);
    return collect(project, cardsOf(project, backlog, unfinished, problems), "journal");
  });
  return { items: [...(await problemItems(installation, problems)), ...ofIssues] };
}

async function readFromForge(project: Project): Promise<InboxItem[]> {
  return collect(project, (await status(project, { all: false })).issues, "forge");
}

function problemItems({ store }: Installation, problems: readonly OpenProblem[]): Promise<InboxItem[]> {
  const withSuspects = async (problem: OpenProblem): Promise<InboxItem> => {
    if (problem.for !== "base") return problemItem(problem);
    const suspects = (problem.suspects ?? []).map(async (suspect) => {
      const state = fold(await store.journals.read({ repo: problem.repo, number: suspect.number }));
      return { ...suspect, request_id: revertId(state) };
    });
    return { ...problemItem(problem), suspects: await Promise.all(suspects) };
  };
  return Promise.all(problems.map(withSuspects));
}

function problemItem({ for: cause, scope, repo, detail, first, count }: OpenProblem): InboxItem {
  // These are comments on the first issue that it holds up.
  const [actions, buttons] = first ? [actionsFor({ for: cause }) ?? [], buttonsFor(cause)] : [[], []];
  return {
    ...{ id: null, request_id: null, adopted: false, reverting: false },
    ...{ repo, number: first?.number ?? 0, title: first?.title ?? PROBLEM_TITLES[cause], for: cause, detail },
    ...{ message: null, question: null, actions, buttons },
    ...{ redoable: [], change: null, answered: false, holds_up: count, scope },
  };
}

async function collect(
  project: Project,
  rows: readonly Pick<StatusRow, "number" | "title" | "waiting">[],
  source: "forge" | "journal",
): Promise<InboxItem[]> {
  const { name: repo, store } = project;
  const items: InboxItem[] = [];
  for (const row of rows.filter(({ waiting }) => actionsFor(waiting))) {
    const state = fold(await store.journals.read({ repo, number: row.number }));
    // The journal may have moved on since its summary was read, and an item must not be half of each.
    const { waiting } = source === "journal" && state.revision > 0 ? summarise(state) : row;
    // It is listed with its problem.
    if (state.stay.problem?.for === waiting?.for) continue;
    const comments = source === "forge" ? (await requireIssue(project, row.number)).comments : [];
    const item = inboxItem(project, { ...row, comments }, waiting, state);
    if (item) items.push(item);
  }
  return items;
}

export function inboxItem(
  { name: repo, unusable }: Project,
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
    ...{ id: needOf(state)?.id ?? null, request_id: requestId(state), repo, number, title, ...waiting, actions },
    adopted: state.adopted === true,
    reverting: summarise(state).reverting,
    buttons: unusable ? [] : requestButtons(state, waiting.for),
    redoable: redoableStages(state),
    change: (CAUSES[waiting.for].showsChange && changePreview(state)) || null,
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
