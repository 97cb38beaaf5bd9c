import { holdRow } from "../people/holds.ts";
import { spentOn } from "../rules/spending.ts";
import type { Place } from "../rules/stages.ts";
import type { EventOf } from "./events.ts";
import { updateRevert } from "./fold-merge.ts";
import { union } from "./patch.ts";
import type { Change, IssueState, Pass, Planning, Rounds, Stay, Understanding, Unpushed } from "./state.ts";

// Only a move, a take-over or a restore ends a group of the state. This file says which ends which, and how each starts.

type Move = EventOf<"moved">;

const NO_UNDERSTANDING: Understanding = { questions: [], routeBacks: [], answeredFeedback: [] };
const NO_PLANNING: Planning = { missingHelp: [] };
const NO_UNPUSHED: Unpushed = { conflicts: [] };
const NO_ROUNDS: Rounds = { cycles: { review: 0, check: 0, conflict: 0, route_back: 0 }, queued: [] };
const NO_STAY: Stay = { attemptsUsed: 0, forgeBehind: false };
const NO_CHANGE: Change = {
  bases: [],
  unpushed: NO_UNPUSHED,
  resolvedConflicts: [],
  checks: [],
  trials: [],
  approvedTests: [],
  reruns: [],
  flaked: [],
  agentEdits: [],
  remarks: [],
  answeredRemarks: [],
  handledRemarks: [],
  deferredRemarks: [],
  answeredRun: 0,
  verdicts: [],
  mergeRequests: [],
  clearedBlockers: {},
};

export const EMPTY_GROUPS = {
  understanding: NO_UNDERSTANDING,
  planning: NO_PLANNING,
  change: NO_CHANGE,
  rounds: NO_ROUNDS,
  pass: newPass("outside", 0),
  stay: NO_STAY,
} satisfies Partial<IssueState>;

/** What a move changes in an issue's state. */
export function applyMove(state: IssueState, move: Move, seq: number): Partial<IssueState> {
  const byPerson = move.by !== undefined;
  const isReverted = state.change.revert?.done === true && move.to !== "hitl";
  const pass = isReverted ? newPass(move.to, seq) : passAfter(state, move, seq);
  const begins = (stage: Place): boolean => move.to === stage && pass.start === seq;
  const putBack = state.place === "merged" || isReverted;
  const startsOver = putBack || begins("triage") || (begins("plan") && byPerson && state.understanding.outdated);
  const handsOver = state.place === "implement" && move.to === "review" && !byPerson;
  const isRedone = move.to === "review" && byPerson && move.afresh;

  const understanding = startsOver ? newUnderstanding(state, move) : state.understanding;
  const planning = startsOver ? NO_PLANNING : state.planning;
  const change = putBack ? NO_CHANGE : passOnRequests(noteApproval(state, move), move);
  return {
    understanding: noteMove(handsOver ? answerFeedback(understanding) : understanding, state, move),
    planning: begins("plan") ? { ...NO_PLANNING, plan: planning.plan } : planning,
    change: handsOver
      ? handOver(change)
      : isRedone
        ? { ...change, ...updateRevert(change, { needsReview: true }) }
        : change,
    rounds: countRound(byPerson ? NO_ROUNDS : state.rounds, move),
    pass,
    stay: newStay(state, move),

    place: move.to,
    owner: state.place === "outside" && !state.parent ? (move.by ?? state.owner) : state.owner,
    moves: state.moves + 1,
    merges: state.merges + (move.to === "merged" ? 1 : 0),
    allowanceFrom: byPerson && holdRow(state)?.grantsAllowance ? spentOn(state.runs) : state.allowanceFrom,
  };
}

/** A person's commits stand in for the implementer's. */
export function applyTakeOver({ understanding, change }: IssueState): Partial<IssueState> {
  return { understanding: answerFeedback(understanding), change: handOver(change) };
}

/** A checkpoint replaces every group. Its pass begins anew at `seq`, since its positions are another journal's. */
export function applyRestore(
  state: IssueState,
  { kept, firstRun, request, edited }: EventOf<"restored">,
  seq: number,
): Partial<IssueState> {
  const { understanding, planning, change, pass, stay, forge, owner, paused, epic, parent, labelBase } = kept;
  const questions = understanding.questions.map((asked) => ({ ...asked, pass: asked.pass === pass.start ? seq : 0 }));
  // A request to approve the text names it by its position, and still stands only for the very text that it showed.
  const textKey = !edited && stay.hold?.key === `text-${kept.unvouched}` ? `text-${seq}` : "text-outdated";
  const hold = stay.hold?.cause === "text_approval" ? { ...stay.hold, key: textKey } : stay.hold;
  return {
    ...kept,
    unvouched: kept.unvouched === undefined ? undefined : seq,
    // Named, so that one which the checkpoint lacks is cleared.
    ...{ owner, paused, epic, parent, labelBase },
    understanding: { ...NO_UNDERSTANDING, ...understanding, questions },
    planning: { ...NO_PLANNING, ...planning },
    // A comment can be edited, so it cannot say that a pushed revert needs no review.
    change: { ...NO_CHANGE, ...change, ...(change.pushed && updateRevert(change, { needsReview: true })) },
    pass: { ...pass, start: seq },
    stay: { ...stay, hold, request },
    forge: { ...state.forge, ...forge, lastPost: undefined, replyingAt: undefined, unreadEdit: edited },
    runs: state.runs.map((run) => (run.run >= firstRun ? { ...run, pass: seq } : run)),
  };
}

/** An epic's child starts from what the epic had settled. Triage's hints stay, unless it is about to give new ones. */
function newUnderstanding({ parent, understanding }: IssueState, { to }: Move): Understanding {
  const hints = to === "triage" ? undefined : understanding.hints;
  return { ...NO_UNDERSTANDING, hints, brief: parent?.brief, direction: parent?.direction };
}

function newPass(stage: Place, start: number): Pass {
  return { stage, start, failures: [], catchUpConflicts: 0, responses: {} };
}

function newStay({ place: movedFrom, stay }: IssueState, { to, by, hold }: Move): Stay {
  const ending = to === "merged" ? "completed" : to === "closed" ? "not_planned" : undefined;
  const reopens = ending ? undefined : stay.reopens;
  return { ...NO_STAY, hold, forgeBehind: true, movedFrom, reopens, closeAs: by === undefined ? ending : undefined };
}

/** A pass survives time in `hitl` or outside the pipeline, so that its finished runs are not paid for again. */
function passAfter({ pass, place, stay: { hold } }: IssueState, move: Move, seq: number): Pass {
  if (move.to === "hitl" || move.to === "outside") return pass;
  const returns = move.to === pass.stage && (place === "hitl" || place === "outside");
  if (!returns || move.afresh || hold?.afresh) return newPass(move.to, seq);
  return hold && move.response ? { ...pass, responses: { ...pass.responses, [hold.key]: move.response } } : pass;
}

/** An approval of altered tests outlasts the pass. */
function noteApproval(state: IssueState, { response }: Move): Change {
  const { change } = state;
  if (!holdRow(state)?.coversTests || response?.kind !== "approval" || !change.proof) return change;
  return { ...change, approvedTests: union(change.approvedTests, change.proof.toApprove) };
}

/** A request for changes sends the issue back once. It then stays open, like any remark, until a run has answered it. */
function passOnRequests(change: Change, { to }: Move): Change {
  if (to !== "implement") return change;
  return { ...change, remarks: change.remarks.map(({ asksChanges: _, ...remark }) => remark) };
}

function handOver(change: Change): Change {
  const resolvedConflicts = union(change.resolvedConflicts, change.unpushed.conflicts);
  return { ...change, unpushed: NO_UNPUSHED, resolvedConflicts };
}

function answerFeedback({ feedback, answeredFeedback, ...rest }: Understanding): Understanding {
  return { ...rest, answeredFeedback: feedback ? [...answeredFeedback, feedback.text] : answeredFeedback };
}

function countRound(rounds: Rounds, { cycle }: Move): Rounds {
  return cycle ? { ...rounds, cycles: { ...rounds.cycles, [cycle]: rounds.cycles[cycle] + 1 } } : rounds;
}

/** Adds the move's reason for going back to planning, and the question that it asks or answers. */
function noteMove(understanding: Understanding, { pass, stay }: IssueState, move: Move): Understanding {
  const { routeBacks, questions } = understanding;
  const isOpen = ({ pass: start, key }: (typeof questions)[number]): boolean =>
    start === pass.start && key === (move.hold ?? stay.hold)?.key;
  const asked = move.hold?.question && { pass: pass.start, key: move.hold.key, question: move.hold.question };
  return {
    ...understanding,
    routeBacks: move.cycle === "route_back" ? [...routeBacks, move.reason] : routeBacks,
    questions: asked
      ? [...questions.filter((other) => !isOpen(other)), { ...asked, answered: false }]
      : questions.map((other) => (move.response && isOpen(other) ? { ...other, answered: true } : other)),
  };
}
