import type { Event, EventOf } from "../journal/events.ts";
import type { RevertRequest } from "../journal/merge-events.ts";
import type { IssueState } from "../journal/state.ts";
import type { Hold, Response } from "../journal/values.ts";
import { isWorkStage, type Place, WORK_STAGES, type WorkStage } from "../rules/stages.ts";
import { changeText } from "../text/change-text.ts";
import { codeSpan, cut, oneLine, paragraphs } from "../text/format.ts";
import { type Directive, loginsIn, withoutComments } from "./comment-text.ts";
import { HOLDS, type HoldRow, holdRow } from "./holds.ts";
import { letterOf } from "./question.ts";
import { addressed } from "./requests.ts";

/** A directive in a trusted person's comment. */
export interface Order extends Directive {
  id: number;
  /** Its place among the comments that are read together. */
  position: number;
  author: string;
  /** It was written before the open request was posted, so it is no response to that. */
  early: boolean;
  /** A later comment, read along with it, stopped the issue. */
  overruled: boolean;
}

interface DirectiveRow {
  /** The events that carry it out, or why it cannot be followed. */
  follow(state: IssueState, order: Order): Event[] | string;
  /** Of directives that are read together, the lowest rank is applied first. */
  rank: number;
  /** The stops that it must not undo, if one of them was written after it. */
  yieldsTo: readonly Directive["verb"][];
  /** On an epic, the writer is reminded that it does not reach the children. */
  skipsChildren?: true;
  /** It works on an issue that is finished, too. */
  anyTime?: true;
  /** How it is typed. */
  usage: string;
}

const MAX_LESSON_LENGTH = 4000;
const MAX_REASON_LENGTH = 4000;

export const DIRECTIVES: Readonly<Record<Directive["verb"], DirectiveRow>> = {
  abort: { follow: abort, rank: 0, yieldsTo: [], skipsChildren: true, usage: "/abort" },
  pause: { follow: pause, rank: 1, yieldsTo: [], skipsChildren: true, usage: "/pause" },
  redo: { follow: unlessOverruled(redo), rank: 2, yieldsTo: ["abort"], usage: "/redo STAGE" },
  resume: { follow: unlessOverruled(resume), rank: 3, yieldsTo: ["abort", "pause"], usage: "/resume" },
  steer: { follow: steer, rank: 3, yieldsTo: ["abort"], skipsChildren: true, usage: "/steer TEXT" },
  approve: { follow: unlessOverruled(approve), rank: 3, yieldsTo: ["abort"], usage: "/approve" },
  choose: { follow: unlessOverruled(refuseChoice), rank: 3, yieldsTo: ["abort"], usage: "/choose LETTER" },
  remember: { follow: remember, rank: 3, yieldsTo: [], anyTime: true, usage: "/remember TEXT" },
  include: { follow: include, rank: 3, yieldsTo: [], usage: "/include @login" },
  revert: { follow: revert, rank: 3, yieldsTo: [], anyTime: true, usage: "/revert WHY" },
};

/** The reply to a word that is no directive. */
export function notADirective(state: IssueState, word: string): string {
  const usages = Object.values(DIRECTIVES).map(({ usage }) => codeSpan(usage));
  return paragraphs(
    `\`/${word}\` is not a directive, so nothing was done. These are: ${usages.join(", ")}.`,
    word === "model" && "To give one issue another model, apply a label that `by_label` names in the settings.",
    state.stay.hold?.notice !== undefined || state.place === "parked" ? "The request above is still open." : undefined,
  );
}

function unlessOverruled(follow: DirectiveRow["follow"]): DirectiveRow["follow"] {
  return (state, order) =>
    order.overruled
      ? `\`/${order.verb}\` was not followed, since a later comment stopped this issue.`
      : follow(state, order);
}

function abort(state: IssueState, { author: by }: Order): Event[] | string {
  if (state.stay.hold?.cause === "abort") return "This issue is stopped already. `/resume` goes on.";
  const hold: Hold = { cause: "abort", key: "abort", detail: `${by} aborted it.` };
  return [
    ...unpause(state, by),
    { type: "moved", to: "hitl", by, reason: hold.detail, hold },
    { type: "notice", text: addressed(by, `**Stopped.** Any work so far is kept.\n\n${HOLDS.abort.howToGoOn}`) },
  ];
}

function pause({ paused }: IssueState, { author: by }: Order): Event[] | string {
  return paused ? "This issue is paused already. `/resume` goes on." : [{ type: "paused", by }];
}

function redo(state: IssueState, { author: by, text }: Order): Event[] | string {
  const to = /^[a-z]*/.exec(text.replace(/^[`*]+/, "").toLowerCase())?.[0] ?? "";
  if (!isWorkStage(to)) return `\`/redo\` needs a stage: ${WORK_STAGES.join(", ")}. For example, \`/redo plan\`.`;
  const stages = redoableStages(state);
  if (!stages.includes(to)) {
    if (isReverting(state)) return `A revert has no ${to} stage. \`/redo\` takes ${stages.join(" or ")}.`;
    if (state.adopted) return `An adopted pull request has no ${to} stage. \`/redo\` takes ${stages.join(" or ")}.`;
    return `This issue has come as far as ${stages.at(-1)}, so it cannot go back to ${to}. A label moves it anywhere.`;
  }
  const cycle = to === "plan" ? "route_back" : undefined;
  return [{ type: "moved", to, by, reason: `${by} asked to redo ${text}`, cycle, afresh: true }];
}

function resume(state: IssueState, { author: by }: Order): Event[] | string {
  const row = holdRow(state);
  if (resumeOnlyUnpauses(state)) return unpause(state, by);
  if (!row)
    return tryOnRedBase(state, by) ?? "This issue is neither paused nor stopped, so there is nothing to resume.";
  if (row.resume === "refuse") return "This is waiting for `/approve`, which `/resume` does not grant.";
  const response = row.resume === "proceed" ? ({ kind: "proceed" } as const) : undefined;
  return [...unpause(state, by), goOn(state, by, `${by} resumed it.`, response)];
}

/** Whether the issue is waiting for an answer or an approval, and not merely stopped. */
export function awaitsDecision({ reply, approve }: HoldRow): boolean {
  return reply !== "note" || approve === "grant";
}

/** One `/resume` ends a pause. It takes a second to skip a question as well. */
export function resumeOnlyUnpauses(state: IssueState): boolean {
  const row = holdRow(state);
  return state.paused !== undefined && (!row || awaitsDecision(row));
}

/** The guidance is in every later prompt once the comment is journalled. What is left to decide is whether to go on. */
function steer(state: IssueState, { author: by, text, early, overruled }: Order): Event[] | string {
  if (text === "") return "`/steer` needs the guidance after it, such as `/steer Keep the old API`.";
  if (overruled) return [];
  const tried = tryOnRedBase(state, by);
  if (tried) return tried;
  const { place, pass, stay, change } = state;
  const effect = holdRow(state)?.steer ?? "note";
  const reason = `${by} gave guidance.`;
  // Once review has approved, no later prompt would carry the guidance.
  const aboutToMerge = pass.approved !== undefined && !change.revert?.done && (place === "review" || place === "hitl");
  if (effect === "implement" || aboutToMerge) return [{ type: "moved", to: "implement", by, reason }];
  if (effect === "note") {
    return stay.hold?.question ? [aside(by, "Noted, for every later run. The question above is still open.")] : [];
  }
  const afresh = effect === "rework" && pass.stage === "implement";
  return [{ ...goOn(state, by, reason, early ? undefined : { kind: "reply", text }), afresh }];
}

/** Gives the implementer one more run at a failure that the base shares. Undefined if the issue waits for no base. */
function tryOnRedBase({ stay, change, understanding }: IssueState, by: string): Event[] | undefined {
  if (stay.wait?.for !== "base" || !change.baseFailure) return undefined;
  const request = `The base fails this check too. ${by} asks you to get it to pass all the same, mending the base if need be.`;
  const text = paragraphs(understanding.feedback?.text, request, change.baseFailure.output);
  return [
    { type: "feedback", cycle: "check", text },
    { type: "moved", to: "implement", by, reason: `${by} let the implementer try on the red base.`, afresh: true },
  ];
}

function approve(state: IssueState, { author: by, early }: Order): Event[] | string {
  return holdRow(state)?.approve === "grant" && !early
    ? [goOn(state, by, `${by} approved.`, { kind: "approval" })]
    : "Nothing was waiting for approval when you wrote `/approve`, so it grants nothing.";
}

/** A `/choose` that fits the open question is read as a reply, and never gets here. */
function refuseChoice({ stay }: IssueState, { early }: Order): string {
  const letters = stay.hold?.question?.options.map((_, index) => letterOf(index));
  if (!letters || early) return "No question was open when you wrote `/choose`.";
  return `That is not one of the options. Choose ${letters.join(", ")}, or answer in your own words.`;
}

function remember(_state: IssueState, { author: by, text }: Order): Event[] | string {
  const lesson = withoutComments(text).trim();
  if (lesson === "") return "`/remember` needs the lesson after it, such as `/remember Prices are kept in cents`.";
  if (lesson.length <= MAX_LESSON_LENGTH) return [{ type: "lesson_taught", text: lesson, by }];
  return `\`/remember\` takes at most ${MAX_LESSON_LENGTH} characters. Shorten the lesson, or file an issue for it.`;
}

/** `includeEvents` does the work, since that takes the forge's comments. */
function include(_state: IssueState, { text }: Order): Event[] | string {
  return loginsIn(text).length > 0 ? [] : "`/include` needs a login after it, as in `/include @login`.";
}

function revert(state: IssueState, { id, author: by, text }: Order): Event[] | string {
  const [refusal, merge] = [whyNotRevertible(state), mergeToRevert(state)];
  if (refusal !== undefined || !merge) return refusal ?? [];
  const why = cut(withoutComments(text).trim(), MAX_REASON_LENGTH);
  const reason = `${by} asked to revert it${why ? `: ${oneLine(why)}` : "."}`;
  const { branches } = state.change;
  // A `/steer` that is read along with it has been journalled already, and may be meant for the revert.
  const later = state.comments.find((comment) => comment.id > id && comment.guidance !== undefined);
  const guidance = later?.guidance ?? state.guidance.length;
  return [
    ...unpause(state, by),
    { type: "moved", to: "implement", by, reason, afresh: true },
    { type: "revert_asked", request: { ...merge, by, why, guidance } },
    ...(branches ? [{ type: "branched", ...branches } as const] : []),
  ];
}

/** After a revert that was given up, that is still the same merge. */
function mergeToRevert(state: IssueState): Omit<RevertRequest, "by" | "why" | "guidance"> | undefined {
  const { revert, pullRequest, size, pushed, base = "", landed } = state.change;
  if (revert) return revert;
  if (pullRequest?.state !== "merged") return undefined;
  const { number, head } = pullRequest;
  const compared =
    size?.commit === head ? { base: size.base, wasPushedTo: false } : { base, wasPushedTo: pushed?.commit !== head };
  return { pullRequest: number, title: changeText(state).title, head, landed, ...compared };
}

/** Why `/revert` would be refused, if it would. */
export function whyNotRevertible(state: IssueState): string | undefined {
  const { place, adopted, epic, change, finishedAt } = state;
  if (change.revert?.done) return "This issue's change has been reverted already.";
  if (change.revert) return finishedAt === undefined ? "This issue's change is being reverted already." : undefined;
  if (place !== "merged") return "`/revert` takes a merged change out, and this one is not merged. `/abort` stops it.";
  if (adopted) return "A merged pull request cannot be reopened, so `/revert` cannot track this one. Use `git revert`.";
  if (mergeToRevert(state)) return undefined;
  return epic
    ? "An epic merges no change of its own. Comment `/revert` on each of its children, the last first."
    : "No merged pull request is on record for this issue, so its commit is not known. Use `git revert`.";
}

function isReverting({ change: { revert } }: IssueState): boolean {
  return revert !== undefined && !revert.done;
}

function unpause({ paused }: IssueState, by: string): Event[] {
  return paused ? [{ type: "unpaused", by }] : [];
}

/** A comment that answers a directive, and leaves the open request as it is. */
export function aside(to: string, text: string): Event {
  return { type: "notice", text: addressed(to, text), aside: true };
}

/** The move that ends a hold. */
export function goOn(state: IssueState, by: string, reason: string, response?: Response): EventOf<"moved"> {
  return { type: "moved", to: resumePlace(state), by, reason, response };
}

/** Where an issue goes on from `hitl` or `parked`. */
export function resumePlace({ pass, adopted, change }: IssueState): Place {
  if (change.revert?.done) return "plan";
  if (isWorkStage(pass.stage) || pass.stage === "epic") return pass.stage;
  return adopted ? "review" : "triage";
}

/** The stages that `/redo` can go back to. */
export function redoableStages(state: IssueState): readonly WorkStage[] {
  if (state.adopted || isReverting(state)) return ["implement", "review"];
  const reached = resumePlace(state);
  return WORK_STAGES.slice(0, WORK_STAGES.indexOf(isWorkStage(reached) ? reached : "plan") + 1);
}
