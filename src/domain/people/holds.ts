import type { IssueState } from "../journal/state.ts";
import type { Hold, Problem, Wait } from "../journal/values.ts";

/** Everything that an issue can wait for. */
export type Cause = Hold["cause"] | Wait["for"];

/** A comment that fits a request: a directive's verb, or `reply` for plain words. */
export type Action = "choose" | "approve" | "reply" | "resume" | "steer" | "redo";

/** How a cause is shown. */
interface WaitRow {
  /** Completes "waits for", in the terminal. */
  waitsFor: string;
  /** The dashboard's badge, and its colour. */
  title: string;
  tone: "neutral" | "warning" | "danger";
  inbox: boolean;
  /** Whether `notify_url` gets a message for this issue. A problem that issues share is sent apart from this. */
  notify: boolean;
  /** The label of the button that sends `/resume`. Without one, none is offered. */
  resumeButton?: string;
  /** The inbox shows the change that is waiting: `alone` where that says all that the comment which asks does. */
  showsChange?: "alone" | "with_message";
}

/** A wait that only a person ends, and what each kind of comment does to it. */
export interface HoldRow extends WaitRow {
  /** A plain comment answers the request, or chooses among its options, or is only a note for later runs. */
  reply: "answer" | "choice" | "note";
  /** `proceed` lets the stage go on without an answer. After `retry` it looks again, and may ask again. */
  resume: "proceed" | "retry" | "refuse";
  /**
   * `answer` takes the guidance as the reply. `rework` also runs the implementer again if it had finished.
   * `implement` sends the reviewed change back, as a request for changes on the pull request does. `note` ends nothing.
   */
  steer: "answer" | "rework" | "implement" | "note";
  approve: "grant" | "refuse";
  /** Ends the comment that asks. */
  howToGoOn: string;
  /** The request shows any failing old tests, so its approval covers them. */
  coversTests?: true;
  /** The issue gets the escalation label. */
  escalates?: true;
  /** Going on resets the issue's caps on runs and cost. */
  grantsAllowance?: true;
}

const RESTART =
  "`/resume` goes on with fresh attempts, `/steer TEXT` does so with your guidance, and `/redo STAGE` goes back.";

/** One row for each cause of a stay in `hitl`, and `author` for a parked issue. */
export const HOLDS = {
  choice: {
    ...{ waitsFor: "a choice", title: "Choose a direction", tone: "warning", inbox: true, notify: true },
    ...{ reply: "choice", resume: "proceed", steer: "note", approve: "refuse" },
    // The question itself says how to answer.
    howToGoOn: "",
  },
  answer: {
    ...{ waitsFor: "an answer", title: "Answer a question", tone: "warning", inbox: true, notify: true },
    ...{ reply: "answer", resume: "proceed", steer: "answer", approve: "refuse" },
    resumeButton: "Let the agent decide",
    howToGoOn: "Reply here in your own words, or `/resume` to leave it to the agent's judgement.",
  },
  author: {
    ...{ waitsFor: "its author", title: "Waits for its author", tone: "warning", inbox: true, notify: true },
    ...{ reply: "answer", resume: "proceed", steer: "answer", approve: "refuse" },
    howToGoOn: "Reply here or edit the issue, and it is looked at again.",
  },
  plan_approval: {
    ...{ waitsFor: "plan approval", title: "Approve the plan", tone: "warning", inbox: true, notify: true },
    ...{ reply: "answer", resume: "refuse", steer: "answer", approve: "grant" },
    howToGoOn: "Reply `/approve` to build it, or say what should change.",
  },
  merge_approval: {
    ...{ waitsFor: "merge approval", title: "Approve the merge", tone: "warning", inbox: true, notify: true },
    ...{ reply: "note", resume: "refuse", steer: "implement", approve: "grant" },
    showsChange: "alone",
    coversTests: true,
    howToGoOn: "Reply `/approve` to merge it, or `/steer TEXT` to have it changed. `hydraflow diff` shows the change.",
  },
  unchecked_approval: {
    ...{ waitsFor: "approval to merge unchecked", title: "Approve with no checks" },
    ...{ tone: "warning", inbox: true, notify: true },
    ...{ reply: "note", resume: "retry", steer: "implement", approve: "grant" },
    resumeButton: "Look for checks again",
    showsChange: "alone",
    howToGoOn: "Reply `/approve` to merge it all the same, or `/resume` to look for checks again.",
  },
  protected_approval: {
    ...{ waitsFor: "approval of a protected change", title: "Approve a protected change" },
    ...{ tone: "warning", inbox: true, notify: true },
    ...{ reply: "note", resume: "refuse", steer: "rework", approve: "grant" },
    showsChange: "with_message",
    howToGoOn: "Reply `/approve` to push this commit, or `/steer TEXT` to have it changed.",
  },
  test_approval: {
    ...{ waitsFor: "approval of changed tests", title: "Approve changed tests" },
    ...{ tone: "warning", inbox: true, notify: true },
    ...{ reply: "note", resume: "refuse", steer: "implement", approve: "grant" },
    showsChange: "with_message",
    coversTests: true,
    howToGoOn: "Reply `/approve` if these tests should change, or `/steer TEXT` to have the code changed instead.",
  },
  text_approval: {
    ...{ waitsFor: "approval of its text", title: "Approve the text", tone: "warning", inbox: true, notify: true },
    ...{ reply: "note", resume: "refuse", steer: "note", approve: "grant" },
    howToGoOn: "Reply `/approve` if that is what should be built. Otherwise close the issue, or remove the label.",
  },
  failure: {
    ...{ waitsFor: "help after a failure", title: "Failed", tone: "danger", inbox: true, notify: true },
    ...{ reply: "note", resume: "proceed", steer: "answer", approve: "refuse" },
    resumeButton: "Resume",
    howToGoOn: `Any work so far is kept: \`hydraflow diff\` shows it, \`hydraflow logs\` the runs, and \`hydraflow checkout\` lets you take it over. ${RESTART}`,
    escalates: true,
  },
  cap: {
    ...{ waitsFor: "help at a limit", title: "Reached a limit", tone: "danger", inbox: true, notify: true },
    ...{ reply: "note", resume: "proceed", steer: "rework", approve: "refuse" },
    resumeButton: "Grant another allowance",
    howToGoOn: "`/resume` grants one more allowance of the same size. Any work so far is kept.",
    grantsAllowance: true,
  },
  abort: {
    ...{ waitsFor: "a restart", title: "Aborted", tone: "warning", inbox: true, notify: false },
    ...{ reply: "note", resume: "proceed", steer: "rework", approve: "refuse" },
    resumeButton: "Resume",
    howToGoOn: RESTART,
  },
  child: {
    ...{ waitsFor: "a decision on a child", title: "A child was closed", tone: "warning", inbox: true, notify: true },
    ...{ reply: "note", resume: "proceed", steer: "note", approve: "refuse" },
    resumeButton: "Finish without it",
    howToGoOn: "Reopen it, or reply `/resume` to finish the epic without it.",
  },
  blocker: {
    ...{
      waitsFor: "a decision on a blocker",
      title: "A blocker will not clear",
      tone: "warning",
      inbox: true,
      notify: true,
    },
    ...{ reply: "note", resume: "proceed", steer: "note", approve: "refuse" },
    resumeButton: "Go on without it",
    howToGoOn: "Once the blocker is reopened or no longer named, this goes on by itself. `/resume` goes on without it.",
  },
  missing_base: {
    ...{ waitsFor: "its base branch", title: "Its base does not exist", tone: "danger", inbox: true, notify: true },
    ...{ reply: "note", resume: "retry", steer: "note", approve: "refuse" },
    resumeButton: "Look again",
    howToGoOn:
      "Create the branch and reply `/resume`, or remove the label, or correct `by_label` and start `run` again.",
  },
  reverted: {
    ...{ waitsFor: "a decision after its revert", title: "Reverted", tone: "warning", inbox: true, notify: true },
    ...{ reply: "note", resume: "proceed", steer: "answer", approve: "refuse" },
    resumeButton: "Plan it again",
    howToGoOn:
      "`/resume` plans it again, and `/steer TEXT` does so with your guidance. Close it if it should stay out.",
  },
  person: {
    ...{ waitsFor: "a person", title: "Handed to a person", tone: "warning", inbox: true, notify: true },
    ...{ reply: "note", resume: "proceed", steer: "rework", approve: "refuse" },
    resumeButton: "Resume",
    howToGoOn: RESTART,
  },
} as const satisfies Record<Hold["cause"] | "author", HoldRow>;

/** The causes whose row grants `/approve`. */
export type ApprovalCause = {
  [Name in Hold["cause"]]: (typeof HOLDS)[Name]["approve"] extends "grant" ? Name : never;
}[Hold["cause"]];

const NEEDS_NOBODY = { tone: "neutral", inbox: false, notify: false } as const;

/** The waits in which an issue keeps its stage. */
const WAITS: Readonly<Record<Exclude<Cause, keyof typeof HOLDS>, WaitRow>> = {
  paused: { waitsFor: "/resume", title: "Paused", tone: "warning", inbox: true, notify: false, resumeButton: "Resume" },
  merge: {
    waitsFor: "its merge",
    title: "Waits to merge",
    tone: "neutral",
    inbox: true,
    notify: true,
    showsChange: "alone",
  },
  setup: { waitsFor: "a working setup", title: "Set-up is failing", tone: "danger", inbox: true, notify: false },
  base: {
    ...{ waitsFor: "a green base", title: "The base is failing", tone: "danger", inbox: true, notify: false },
    resumeButton: "Let the implementer try",
  },
  error: {
    waitsFor: "an error to clear",
    title: "Held up by an error",
    ...NEEDS_NOBODY,
    tone: "danger",
  },
  retry: { waitsFor: "a retry", title: "Waits to retry", ...NEEDS_NOBODY },
  provider: { waitsFor: "the provider", title: "Waits for the provider", ...NEEDS_NOBODY },
  budget: { waitsFor: "budget", title: "Waits for budget", ...NEEDS_NOBODY },
  global_pause: { waitsFor: "hydraflow resume", title: "All work is paused", ...NEEDS_NOBODY },
  pull_request_slot: { waitsFor: "a pull request slot", title: "Waits for a pull request slot", ...NEEDS_NOBODY },
  dependency: { waitsFor: "another issue", title: "Waits for another issue", ...NEEDS_NOBODY },
  children: { waitsFor: "its children", title: "Waits for its children", ...NEEDS_NOBODY },
  checks: { waitsFor: "checks", title: "Waits for checks", ...NEEDS_NOBODY },
  train: { waitsFor: "the merge train", title: "In the merge train", ...NEEDS_NOBODY },
  conflict: { waitsFor: "another's conflict", title: "Waits behind a conflict", ...NEEDS_NOBODY },
  other_installation: { waitsFor: "another installation", title: "Run by another installation", ...NEEDS_NOBODY },
  forge: { waitsFor: "the forge", title: "Waits for the forge", ...NEEDS_NOBODY },
};

export const CAUSES: Readonly<Record<Cause, WaitRow | HoldRow>> = { ...HOLDS, ...WAITS };

/** The headline of a problem that holds up many issues. */
export const PROBLEM_TITLES: Readonly<Record<Problem["for"], string>> = {
  error: "An error is holding up work",
  forge: "The forge is holding up work",
  provider: "An agent cannot run",
  setup: "The set-up fails on the base",
  base: "The base fails its checks",
  budget: "Today's budget is spent",
};

/** The row of the hold that the issue is in, if it is in one. */
export function holdRow({ place, stay: { hold } }: IssueState): HoldRow | undefined {
  if (hold) return HOLDS[hold.cause];
  return place === "parked" ? HOLDS.author : undefined;
}

/** Whether the change is in review, or has passed it and waits for approval. Remarks are then answered as they come. */
export function isUnderReview(state: IssueState): boolean {
  const awaitsApproval = holdRow(state)?.steer === "implement" && state.change.pullRequest?.state === "open";
  return state.place === "review" || awaitsApproval;
}

/** An inbox item's comment, unless it has none or the change shown with it says all that it does. */
export function messageToShow(item: {
  for: Cause;
  message: string | null;
  change: { needs_test_approval: boolean } | null;
}): string | null {
  const saysAll = item.change && CAUSES[item.for].showsChange === "alone" && !item.change.needs_test_approval;
  return saysAll ? null : item.message;
}

/** What the inbox offers for this wait, first choice first. Undefined if it is not in the inbox. */
export function actionsFor(waiting: { for: Cause } | null): readonly Action[] | undefined {
  const row = waiting && CAUSES[waiting.for];
  if (!row?.inbox) return undefined;
  const resume: Action[] = row.resumeButton === undefined ? [] : ["resume"];
  if (!("reply" in row)) return resume;
  // There is one text box, so guidance is offered only where a plain reply would not end the hold.
  const steers = row.steer !== "note" && row.reply === "note";
  const offer = (action: Action, fits: boolean): Action[] => (fits ? [action] : []);
  return [
    ...offer("choose", row.reply === "choice"),
    ...offer("approve", row.approve === "grant"),
    ...offer("reply", row.reply !== "note"),
    ...resume,
    ...offer("steer", steers),
    ...offer("redo", steers && row.approve === "refuse"),
  ];
}
