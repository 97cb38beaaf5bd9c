import type { Answer } from "../answers.ts";
import type { Revert } from "../journal/merge-events.ts";
import type { Words } from "../journal/pull-request-events.ts";
import type { IssueState } from "../journal/state.ts";
import { withoutComments } from "../people/comment-text.ts";
import { quoteMentions, rewordCommands, withoutControls } from "./commit-message.ts";
import { codeBlock, cut, oneLine, paragraphs } from "./format.ts";
import { mapProse } from "./markdown.ts";

const MAX_TITLE = 120;
const MAX_MESSAGE = 10_000;
const PATCH_SHOWN = 20_000;

/** One commit's words: the implementer's, or the issue's title where it gave none. */
export function commitText(
  state: IssueState,
  words: Pick<Words, "title" | "summary"> | undefined,
): { title: string; message: string } {
  const title = titleOf(words?.title ?? "") || titleOf(state.title);
  const summary = withoutControls(words?.summary ?? "Unfinished work, kept for the next attempt.").trim();
  // Together, since a keyword that ends the title would act on a number that starts the summary.
  const [subject = "", ...body] = rewordCommands(`${title}\n${summary}`).split("\n");
  return { title: quoteMentions(subject), message: quoteMentions(body.join("\n")) };
}

function titleOf(text: string): string {
  return oneLine(withoutControls(text), MAX_TITLE);
}

/** The words for the change as a whole. Those of an adopted pull request are its author's, up to any folded part. */
export function changeText(state: IssueState): { title: string; message: string } {
  if (state.change.revert) return commitText(state, revertWords(state.change.revert));
  const summary = state.adopted ? cut(withoutComments(state.body).replace(/<details[\s\S]*/i, ""), MAX_MESSAGE) : "";
  return commitText(state, state.planning.plan?.described ?? { title: "", summary });
}

/** In git's own form, which tools that write changelogs know. */
export function revertWords({ title, of, by, why }: Revert): Pick<Words, "title" | "summary"> {
  const summary = paragraphs(of && `This reverts commit ${of}.`, `${by} asked for that${why ? `: ${why}` : "."}`);
  return { title: `Revert "${oneLine(title, MAX_TITLE - 10)}"`, summary };
}

/**
 * The words for the change after this answer. A rework's summary is about the rework alone, and so is the title of an
 * agent that gives no description, unless a check or nothing but the title was to be mended.
 */
export function nextWords(state: IssueState, answer: Answer<"implement">, changedFiles: boolean): Words {
  const before = state.planning.plan?.described;
  const description = withoutComments(answer.description ?? "").trim() || undefined;
  if (!before) return { title: answer.title, summary: answer.summary, description };
  const retitles = description !== undefined || !changedFiles || state.understanding.feedback?.cycle === "check";
  const title = (retitles && answer.title.trim()) || before.title;
  if (description === undefined) return { ...before, title, rework: changedFiles ? answer.summary : before.rework };
  return { title, summary: description === before.description ? before.summary : asMessage(description), description };
}

/** A template's headings and checklist are of no use in a commit. */
function asMessage(description: string): string {
  return mapProse(description, (prose) =>
    prose.replace(/^(?:#{1,6} | *[-*] \[[ x]\] ).*$/gim, "").replace(/\n{3,}/g, "\n\n"),
  ).trim();
}

/** A patch for a person to approve. It says so if that is cut, or `isPartial` already. */
export function patchExcerpt(patch: string, isPartial = false): string {
  const more = isPartial || patch.length > PATCH_SHOWN;
  return paragraphs(
    codeBlock(cut(patch, PATCH_SHOWN)),
    more && "That is only the start. `hydraflow diff` shows it all.",
  );
}
