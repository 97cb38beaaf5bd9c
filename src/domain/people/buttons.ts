import type { IssueState } from "../journal/state.ts";
import type { WorkStage } from "../rules/stages.ts";
import { awaitsDecision, resumeOnlyUnpauses, whyNotRevertible } from "./directives.ts";
import { type Action, actionsFor, CAUSES, type Cause, holdRow } from "./holds.ts";

// What a person is offered for an issue. It follows from the table of holds, so the pipeline refuses none of it.

/** It posts a comment: the directive of that name, or plain words for `reply`. */
export interface Button {
  action: Action | "pause" | "abort";
  label: string;
}

const LABELS: Readonly<Record<Button["action"], string>> = {
  choose: "Choose",
  approve: "Approve",
  reply: "Send reply",
  resume: "Resume",
  steer: "Send guidance",
  redo: "Redo",
  pause: "Pause",
  abort: "Abort",
};

export const GUIDANCE: Button = button("steer");
const END_PAUSE: Button = { action: "resume", label: "End the pause" };

/** The buttons that end a wait of this kind, first choice first. */
export function buttonsFor(cause: Cause): Button[] {
  const { resumeButton } = CAUSES[cause];
  return (actionsFor({ for: cause }) ?? []).map((action) =>
    action === "resume" && resumeButton ? { action, label: resumeButton } : button(action),
  );
}

/** The same for one issue, whose pause changes what `/resume` does. */
export function requestButtons(state: IssueState, cause: Cause): Button[] {
  const buttons = buttonsFor(cause);
  if (cause === "paused" || !resumeOnlyUnpauses(state)) return buttons;
  return [...buttons.filter(({ action }) => action !== "resume"), END_PAUSE];
}

/** All that can be done to an issue in the pipeline: its request's buttons, then those that any issue has. */
export function allButtons(state: IssueState, cause: Cause | undefined): Button[] {
  if (state.finishedAt !== undefined || cause === "other_installation") return [];
  const own = cause ? requestButtons(state, cause) : [];
  const has = (action: Action): boolean => own.some((other) => other.action === action);
  const row = holdRow(state);
  const isStopped = cause === "person" || (row !== undefined && !awaitsDecision(row));
  const more = [
    // There is one text box.
    !has("reply") && !has("steer") && GUIDANCE,
    !isStopped && !state.paused && button("pause"),
    !isStopped && button("abort"),
    !has("redo") && button("redo"),
  ];
  return [...own, ...more.filter((one) => one !== false)];
}

/** Names the merge that `/revert` would take out, so that a stale page cannot revert a later one. Null if it would be refused. */
export function revertId(state: IssueState): string | null {
  return whyNotRevertible(state) === undefined ? `merge-${state.merges}` : null;
}

/** The stage that Redo starts with. */
export function usualRedo(redoable: readonly WorkStage[]): WorkStage {
  return redoable.includes("plan") ? "plan" : (redoable[0] ?? "triage");
}

function button(action: Button["action"]): Button {
  return { action, label: LABELS[action] };
}
