import type { Comment } from "../issue.ts";
import type { Event, EventOf, Hold, Response } from "../journal/events.ts";
import { fold } from "../journal/fold.ts";
import type { IssueState } from "../journal/state.ts";
import { isWorkStage, type Place, WORK_STAGES } from "../rules/stages.ts";
import { readChoice } from "./choice.ts";
import { type Directive, directiveIn, newText } from "./comment-text.ts";
import { letterOf } from "./question.ts";
import { addressed, howToGoOn } from "./requests.ts";

/** A trusted person's comment. `early` means that it was written before the open request was posted. */
export type Remark = Pick<Comment, "id" | "author" | "body"> & { early: boolean };
type Order = Remark & Directive;

/** What a directive does, or why it cannot be followed. */
type Effect = Event[] | string;

const RETRACTED = "`/approve` was not followed, since a later comment asks for something else.";
const FIRST: readonly string[] = ["abort", "pause", "redo"];

/**
 * The events for comments that arrived together. They are appended as one with the record of having
 * heard them, which is why each acts exactly once.
 */
export function applyComments(before: IssueState, remarks: readonly Remark[]): Event[] {
  const events: Event[] = [];
  let state = before;
  const add = (more: readonly Event[]): void => {
    events.push(...more);
    state = fold(
      more.map((event) => ({ seq: 0, at: before.updatedAt, event })),
      state,
    );
  };

  add(remarks.map(({ id, author, body }) => ({ type: "heard", id, author, body })));
  const answers = remarks.filter((remark) => answersRequest(before, remark));
  const orders = remarks.flatMap((remark) => {
    const directive = answers.includes(remark) ? undefined : directiveIn(remark.body);
    return directive ? [{ ...remark, ...directive }] : [];
  });
  const lastStop = orders.findLast(({ verb }) => verb === "abort" || verb === "pause")?.id ?? 0;
  const lastAbort = orders.findLast(({ verb }) => verb === "abort")?.id ?? 0;

  for (const order of orders.toSorted((one, other) => rank(one) - rank(other))) {
    // Stops are applied first, and a go-ahead that was written before one must not undo it.
    const overtaken = order.id < (order.verb === "resume" ? lastStop : lastAbort) && order.verb !== "pause";
    const retracted = order.verb === "approve" && answers.some(({ id }) => id > order.id);
    const effect = retracted ? RETRACTED : follow(state, order, overtaken && order.verb !== "abort");
    add(typeof effect === "string" ? [aside(order.author, effect)] : [...effect, ...remindOfChildren(state, order)]);
  }
  if (state.place === before.place && state.hold?.key === before.hold?.key) add(answer(state, answers));
  return events;
}

function aside(to: string, text: string): Event {
  return { type: "notice", text: addressed(to, text), aside: true };
}

/** Each child is an issue of its own, so nobody may think that a word to the epic has reached it. */
function remindOfChildren({ epic }: IssueState, { verb, author }: Order): Event[] {
  const open = epic?.children.flatMap(({ number, state }) => (number && state === "open" ? `#${number}` : [])) ?? [];
  if (open.length === 0 || !["abort", "pause", "steer"].includes(verb)) return [];
  return [aside(author, `\`/${verb}\` applies to this issue alone. To reach ${open.join(", ")}, comment there.`)];
}

function rank({ verb }: Order): number {
  return FIRST.includes(verb) ? FIRST.indexOf(verb) : FIRST.length;
}

/** Whether the comment is the reply that the issue is waiting for. A stopped issue waits for none. */
function answersRequest({ place, hold, open }: IssueState, { body, early }: Remark): boolean {
  const directive = directiveIn(body);
  if (!open || early || newText(body) === "") return false;
  if (directive?.verb === "choose") {
    // "/choose Z" is a slip to point out, where "/choose B, but weekly" is a reply to interpret.
    return hold?.question !== undefined && (readChoice(body, hold.question) !== undefined || directive.text.length > 2);
  }
  const asked = hold?.cause === "choice" || hold?.cause === "answer" || hold?.cause === "plan_approval";
  return !directive && (asked || place === "parked");
}

/** Replies are read together, so that "B" followed by "no, wait" is not taken for B. */
function answer(state: IssueState, replies: readonly Remark[]): Event[] {
  const by = replies.at(-1)?.author;
  if (by === undefined) return [];
  const question = state.hold?.question;
  const [option, ...others] = new Set(replies.map(({ body }) => question && readChoice(body, question)));
  if (option !== undefined && others.length === 0) {
    return [goOn(state, by, `${by} chose ${letterOf(option)}.`, { kind: "choice", option })];
  }
  const text = replies.map(({ body }) => newText(body)).join("\n\n");
  return [goOn(state, by, `${by} replied.`, { kind: "reply", text })];
}

function follow(state: IssueState, order: Order, overtaken: boolean): Effect {
  const { verb, author, text } = order;
  if (state.finishedAt !== undefined) {
    return `\`/${verb}\` does nothing here: this issue is ${state.open ? "not in the pipeline" : "closed"}.`;
  }
  if (verb === "steer" && text === "")
    return "`/steer` needs the guidance after it, such as `/steer Keep the old API`.";
  if (overtaken && verb !== "steer") return `\`/${verb}\` was not followed, since a later comment stopped this issue.`;
  switch (verb) {
    case "abort":
      return abort(state, author);
    case "pause":
      return state.paused ? "This issue is paused already. `/resume` goes on." : [{ type: "paused", by: author }];
    case "redo":
      return redo(state, order);
    case "resume":
      return resume(state, author);
    case "steer":
      // Hearing it has already put the guidance into every later prompt.
      return overtaken ? [] : restartOnSteer(state, order);
    case "approve":
      return isApproval(state.hold) && !order.early
        ? [goOn(state, author, `${author} approved.`, { kind: "approval" })]
        : "Nothing was waiting for approval when you wrote `/approve`, so it grants nothing.";
    case "choose": {
      const letters = state.hold?.question?.options.map((_, index) => letterOf(index));
      if (!letters || order.early) return "No question was open when you wrote `/choose`.";
      return `That is not one of the options. Choose ${letters.join(", ")}, or answer in your own words.`;
    }
  }
}

function abort(state: IssueState, by: string): Effect {
  if (state.hold?.cause === "abort") return "This issue is stopped already. `/resume` goes on.";
  const hold: Hold = { cause: "abort", key: "abort", detail: `${by} aborted it.` };
  return [
    ...(state.paused ? [{ type: "unpaused", by } as const] : []),
    { type: "moved", to: "hitl", by, reason: hold.detail, hold },
    { type: "notice", text: addressed(by, `**Stopped.** Any work so far is kept.\n\n${howToGoOn(hold)}`) },
  ];
}

function redo(state: IssueState, { author: by, text }: Order): Effect {
  const to = /^[a-z]*/.exec(text.replace(/^[`*]+/, "").toLowerCase())?.[0] ?? "";
  if (!isWorkStage(to)) return `\`/redo\` needs a stage: ${WORK_STAGES.join(", ")}. For example, \`/redo plan\`.`;
  const at = resumePlace(state);
  const reached = isWorkStage(at) ? at : "plan";
  if (WORK_STAGES.indexOf(to) > WORK_STAGES.indexOf(reached)) {
    return `This issue has come as far as ${reached}, so it cannot go back to ${to}. A label moves it anywhere.`;
  }
  const cycle = to === "plan" ? "route_back" : undefined;
  return [{ type: "moved", to, by, reason: `${by} asked to redo ${text}`, cycle, afresh: true }];
}

function resume(state: IssueState, by: string): Effect {
  const { paused, hold, place } = state;
  const unpause: Event[] = paused ? [{ type: "unpaused", by }] : [];
  // One `/resume` ends a pause. It takes a second to waive a question as well.
  const asking = isApproval(hold) || hold?.cause === "choice" || hold?.cause === "answer" || place === "parked";
  if (paused && (asking || !hold)) return unpause;
  if (hold?.cause === "unchecked_approval") return [goOn(state, by, `${by} resumed it.`, undefined)];
  if (isApproval(hold)) return "This is waiting for `/approve`, which `/resume` does not grant.";
  if (!hold && place !== "parked") return "This issue is neither paused nor stopped, so there is nothing to resume.";
  return [...unpause, goOn(state, by, `${by} resumed it.`, { kind: "proceed" })];
}

function restartOnSteer(state: IssueState, { author: by, text, early }: Order): Event[] {
  const { place, hold, pass } = state;
  const reason = `${by} gave guidance.`;
  // No later prompt would carry the guidance, and merging as if it had not been given would be wrong.
  const aboutToMerge = pass.approved !== undefined && (place === "review" || place === "hitl");
  if (aboutToMerge) return [{ type: "moved", to: "implement", by, reason }];
  if (hold?.cause === "choice") return [aside(by, "Noted, for every later run. The question above is still open.")];
  if (hold?.cause === "child" || hold?.cause === "text_approval" || (!hold && place !== "parked")) return [];
  // Where the implementer had already finished, only a new pass runs it again.
  const afresh = pass.stage === "implement" && hold?.cause !== "answer" && hold?.cause !== "failure";
  return [{ ...goOn(state, by, reason, early ? undefined : { kind: "reply", text }), afresh }];
}

function isApproval(hold: Hold | undefined): boolean {
  return hold?.cause.endsWith("_approval") === true;
}

function goOn(state: IssueState, by: string, reason: string, response: Response | undefined): EventOf<"moved"> {
  return { type: "moved", to: resumePlace(state), by, reason, response };
}

/** Where an issue goes on from `hitl` or `parked`. */
export function resumePlace({ pass }: IssueState): Place {
  return isWorkStage(pass.stage) || pass.stage === "epic" ? pass.stage : "triage";
}
