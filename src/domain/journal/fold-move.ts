import { spentOn } from "../rules/spending.ts";
import type { Place } from "../rules/stages.ts";
import type { EventOf } from "./events.ts";
import type { IssueState, Pass, Work } from "./state.ts";

type Move = EventOf<"moved">;

export const NO_CYCLES: IssueState["cycles"] = { review: 0, check: 0, conflict: 0, route_back: 0 };
export const NO_WORK: Work = {
  bases: [],
  conflicts: [],
  resolvedConflicts: [],
  checks: [],
  answeredFeedback: [],
  reruns: [],
  queued: [],
  seenRequests: [],
  requests: [],
  verdicts: [],
};

export function newPass(stage: Place, start: number): Pass {
  return { stage, start, failures: [], attemptsUsed: 0, responses: {} };
}

/** What a move changes in an issue's state. */
export function applyMove(state: IssueState, move: Move, seq: number): Partial<IssueState> {
  const pass = passAfter(state, move, seq);
  const byPerson = move.by !== undefined;
  const cycles = byPerson ? NO_CYCLES : state.cycles;
  const ending = move.to === "merged" ? "completed" : move.to === "closed" ? "not_planned" : undefined;
  const startsOver = state.place === "merged";
  return {
    place: move.to,
    pass,
    hold: move.hold,
    wait: undefined,
    errors: 0,
    activity: undefined,
    owner: state.place === "outside" && !state.parent ? (move.by ?? state.owner) : state.owner,
    cycles: move.cycle ? { ...cycles, [move.cycle]: cycles[move.cycle] + 1 } : cycles,
    routeBacks: move.cycle === "route_back" ? [...state.routeBacks, move.reason] : state.routeBacks,
    allowanceFrom: byPerson && state.hold?.cause === "cap" ? spentOn(state.runs) : state.allowanceFrom,
    missingHelp: move.to === "plan" && pass.start === seq ? [] : state.missingHelp,
    questions: questionsAfter(state, move),
    plan: startsOver ? undefined : state.plan,
    work: startsOver ? NO_WORK : workAfter(state, move),
    forge: {
      ...state.forge,
      behind: true,
      restsAt: undefined,
      request: undefined,
      movedFrom: state.place,
      closeAs: byPerson ? undefined : ending,
    },
  };
}

/** A pass survives a stay in `hitl` or outside the pipeline, so that its finished runs are not paid for again. */
function passAfter({ pass, place, hold }: IssueState, move: Move, seq: number): Pass {
  if (move.to === "hitl" || move.to === "outside") return pass;
  const returns = move.to === pass.stage && (place === "hitl" || place === "outside") && !move.afresh;
  if (!returns || hold?.afresh) return newPass(move.to, seq);
  const responses = hold && move.response ? { ...pass.responses, [hold.key]: move.response } : pass.responses;
  return { ...pass, begun: false, attemptsUsed: 0, responses };
}

function workAfter({ work, place }: IssueState, move: Move): Work {
  const handedOver = place === "implement" && move.to === "review" && move.by === undefined;
  if (!handedOver) return move.by === undefined ? work : { ...work, queued: [] };
  const answered = work.feedback ? [...work.answeredFeedback, work.feedback.text] : work.answeredFeedback;
  const conflicts = { conflicts: [], resolvedConflicts: [...new Set([...work.resolvedConflicts, ...work.conflicts])] };
  return {
    ...work,
    ...conflicts,
    draft: undefined,
    replaces: undefined,
    feedback: undefined,
    answeredFeedback: answered,
  };
}

function questionsAfter({ questions, pass, hold }: IssueState, move: Move): IssueState["questions"] {
  const current = move.hold ?? hold;
  if (!current?.question) return questions;
  const others = questions.filter((other) => other.pass !== pass.start || other.key !== current.key);
  return [...others, { pass: pass.start, key: current.key, question: current.question, answered: !!move.response }];
}
