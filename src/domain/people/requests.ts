import type { Hold } from "../journal/events.ts";
import type { IssueState } from "../journal/state.ts";
import { paragraphs } from "../text/format.ts";
import { fitToForge } from "../text/posting.ts";

/** Kept free for the marker and for how to go on, which a long message must not push out. */
const ROOM_TO_SPARE = 1000;
const RESTART =
  "`/resume` goes on with fresh attempts, `/steer TEXT` does so with your guidance, and `/redo STAGE` goes back.";

const HOW_TO_GO_ON: Readonly<Record<Hold["cause"], string>> = {
  // The question says how to answer it.
  choice: "",
  answer: "Reply here in your own words, or `/resume` to leave it to the agent's judgement.",
  plan_approval: "Reply `/approve` to build it, or say what should change.",
  merge_approval:
    "Reply `/approve` to merge it, or `/steer TEXT` to have it changed. `hydraflow diff` shows the change.",
  unchecked_approval: "Reply `/approve` to merge it all the same, or `/resume` to look for checks again.",
  protected_approval: "Reply `/approve` to push this commit, or `/steer TEXT` to have it changed.",
  text_approval: "Reply `/approve` if that is what should be built. Otherwise close the issue, or remove the label.",
  failure: `Any work so far is kept: \`hydraflow diff\` shows it, and \`hydraflow logs\` the runs. ${RESTART}`,
  cap: "`/resume` grants one more allowance of the same size. Any work so far is kept.",
  child: "Reopen it, or reply `/resume` to finish the epic without it.",
  abort: RESTART,
  person: RESTART,
};

export function howToGoOn({ cause }: Pick<Hold, "cause">): string {
  return HOW_TO_GO_ON[cause];
}

/** The comment that asks for a person: who, what is needed, and how to go on. */
export function requestText(hold: Hold, message: string, state: IssueState): string {
  return paragraphs(fitToForge(addressed(state.owner, message), ROOM_TO_SPARE), howToGoOn(hold));
}

export function addressed(login: string | undefined, message: string): string {
  return login ? `@${login} ${message}` : message;
}

/** What the pipeline needs a person for, unless a person stopped it themselves. `id` tells it from the next need. */
export function needOf({
  finishedAt,
  place,
  hold,
  wait,
  pass,
  hints,
}: IssueState): { id: string; detail: string } | undefined {
  if (finishedAt !== undefined) return undefined;
  if (hold) return hold.notice && hold.cause !== "abort" ? { id: hold.notice, detail: hold.detail } : undefined;
  if (place === "parked" && hints) return { id: `parked-${pass.start}`, detail: `It is parked: ${hints.reason}` };
  return wait?.for === "merge" || wait?.for === "setup"
    ? { id: `${wait.for}-${pass.start}`, detail: wait.detail }
    : undefined;
}
