import { directiveIn } from "../domain/directives.ts";
import type { Hold } from "../domain/events.ts";
import { fold } from "../domain/fold.ts";
import { markedComments } from "../domain/posting.ts";
import { letterOf } from "../domain/question.ts";
import type { Summary } from "../domain/summary.ts";
import { requireIssue } from "./issues.ts";
import type { Project } from "./project.ts";
import { status } from "./status.ts";

type Cause = NonNullable<Summary["waiting"]>["for"];

export interface InboxItem {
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
  /** What fits as a comment: a directive's verb, or `reply` for plain words. Empty where the cure lies elsewhere. */
  actions: readonly Action[];
  /** A comment is there that the pipeline has yet to act on. */
  answered: boolean;
}

type Action = "choose" | "reply" | "approve" | "resume" | "steer" | "redo";

const RESTART: readonly Action[] = ["resume", "steer", "redo"];
const ACTIONS: Record<Hold["cause"], readonly Action[]> & Partial<Record<Cause, readonly Action[]>> = {
  choice: ["choose", "reply"],
  answer: ["reply", "resume"],
  author: ["reply"],
  plan_approval: ["approve", "reply"],
  merge_approval: ["approve", "steer"],
  unchecked_approval: ["approve", "resume", "steer"],
  protected_approval: ["approve", "steer"],
  text_approval: ["approve"],
  failure: RESTART,
  cap: RESTART,
  abort: RESTART,
  person: RESTART,
  child: ["resume"],
  paused: ["resume"],
  merge: [],
  setup: [],
};

/** Everything that waits for a person, oldest issue first. */
export async function inbox(project: Project): Promise<{ items: InboxItem[] }> {
  const items: InboxItem[] = [];
  for (const { repo, number, title, waiting } of (await status(project, { all: false })).issues) {
    const actions = waiting && ACTIONS[waiting.for];
    if (!waiting || !actions) continue;
    const { hold, forge } = fold(await project.store.journals.read({ repo, number }));
    const { comments } = await requireIssue(project, number);
    const own = new Set(markedComments(comments));
    const unread = comments.filter((comment) => !own.has(comment) && !forge.seenComments.includes(comment.id));
    const question = hold?.question;
    items.push({
      ...{ repo, number, title, ...waiting, actions },
      message: hold || waiting.for === "author" ? (forge.request ?? null) : null,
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
    });
  }
  return { items };
}
