import type { Hold } from "./events.ts";
import { stageLabel } from "./labels.ts";
import type { Settings } from "./settings.ts";
import { isWorkStage } from "./stages.ts";
import type { IssueState } from "./state.ts";
import { paragraphs } from "./text.ts";

/** The comment that asks for a person: who, what is needed, and how to go on. */
export function requestText(hold: Hold, message: string, state: IssueState, settings: Settings): string {
  const label = stageLabel(settings.label_prefix, isWorkStage(state.place) ? state.place : "triage");
  return paragraphs(
    addressed(state.owner, message),
    hold.cause === "failure" && "Any work so far is kept: `hydraflow diff` shows it, and `hydraflow logs` the runs.",
    `To go on, comment with any guidance and add the label \`${label}\`.`,
  );
}

export function addressed(login: string | undefined, message: string): string {
  return login ? `@${login} ${message}` : message;
}
