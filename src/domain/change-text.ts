import { defuse, fitToForge } from "./posting.ts";
import type { Settings } from "./settings.ts";
import type { IssueState } from "./state.ts";
import { section } from "./status-comment.ts";
import { oneLine, paragraphs } from "./text.ts";

const MAX_TITLE = 120;

/** One commit's words: the implementer's, or the issue's title where it gave none. */
export function commitText(
  state: IssueState,
  words: { title: string; summary: string } | undefined,
): { title: string; message: string } {
  return {
    title: defuse(oneLine(words?.title ?? "", MAX_TITLE) || oneLine(state.title, MAX_TITLE)),
    message: defuse(words?.summary ?? "Unfinished work, kept for the next attempt."),
  };
}

/** The words for the change as a whole. */
export function changeText(state: IssueState): { title: string; message: string } {
  return commitText(state, state.work.described ?? { title: "", summary: "" });
}

export function pullRequestText(issue: number, state: IssueState, settings: Settings): { title: string; body: string } {
  const { title, message } = changeText(state);
  const plan = state.plan?.plan;
  const details = paragraphs(
    state.direction && `**Direction**\n${state.direction.text}`,
    section("Acceptance criteria", plan?.acceptance_criteria ?? []),
    section("Assumptions", plan?.assumptions ?? []),
    section("Concerns that plan review left open", state.plan?.concerns ?? []),
  );
  const body = paragraphs(
    `Closes #${issue}`,
    message,
    defuse(details),
    settings.check_command && state.work.pushed && `Checked with \`${settings.check_command}\` before it was pushed.`,
  );
  return { title, body: fitToForge(body) };
}
