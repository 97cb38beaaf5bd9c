import type { Hold } from "../journal/events.ts";
import type { Summary } from "../journal/summary.ts";

type Cause = NonNullable<Summary["waiting"]>["for"];

export type Action = "choose" | "reply" | "approve" | "resume" | "steer" | "redo";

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

/** What a person can write about this wait. Undefined where it needs no person, and empty where the cure lies elsewhere. */
export function actionsFor(waiting: Summary["waiting"]): readonly Action[] | undefined {
  return waiting ? ACTIONS[waiting.for] : undefined;
}
