import type { Entry, Event } from "../journal/events.ts";
import { fold } from "../journal/fold.ts";
import type { IssueState, Run } from "../journal/state.ts";
import type { Question, Response } from "../journal/values.ts";
import { holdRow } from "../people/holds.ts";
import { isProven, needsTestApproval } from "../proof/verdict.ts";
import type { GateInput } from "../rules/gate.ts";
import { isWorkStage, type WorkStage } from "../rules/stages.ts";
import { gateDecisions } from "../text/story.ts";

export type Route = "direct" | "researched" | "asked";
export type Reaction = "recommended" | "other_option" | "own_words" | "left_to_pipeline";
type TimeSpent = Partial<Record<WorkStage | "people", number>>;

export interface PaidRun {
  at: number;
  costUsd?: number;
}

/** All that the report keeps of one issue's way through the pipeline. */
export interface IssueFacts {
  /** An epic merges no change of its own, so it is kept apart from its children. */
  outcome: "merged" | "epic" | "dropped" | "open";
  finishedAt?: number;
  /** Milliseconds. Time outside the pipeline is left out. */
  time: TimeSpent;
  /** The runs that have ended, but for those that the provider turned away. */
  runs: readonly PaidRun[];
  /** Known only where every run reported its cost. */
  costUsd?: number;
  helped: boolean;
  adopted: boolean;
  /** The first planning pass. Later ones are researched because of a route-back, which would count against research. */
  gate?: { route: Route; input: GateInput };
  /** Whether a plan has been put to the test, so that a route-back could have come of it. */
  tried: boolean;
  routedBack: boolean;
  reactions: readonly Reaction[];
  /** Each time that a check passed only on a rerun. */
  flakes: readonly { at: number; check: string }[];
  /** Its new tests fail without it, and its old tests are untouched or pass. */
  proven: boolean;
  /** When a person was asked to approve failing old tests. */
  testHolds: readonly number[];
}

/** A merged issue that is put back into the pipeline starts a new record, so that its merge still counts. */
export function factsOf(entries: readonly Entry[], start = fold([])): IssueFacts[] {
  const merge = entries.findIndex(({ event }) => event.type === "moved" && event.to === "merged" && !event.by);
  const putBack = merge < 0 ? -1 : entries.findIndex(({ event }, index) => index > merge && event.type === "moved");
  if (putBack < 0) return [factsOfRound(entries, start)];

  const [first, rest] = [entries.slice(0, putBack), entries.slice(putBack)];
  const later = factsOf(rest, { ...fold(first, start), runs: [], finishedAt: undefined });
  // Labels that led to no run are no second try.
  return [factsOfRound(first, start), ...later.filter(({ outcome, runs }) => outcome === "open" || runs.length > 0)];
}

function factsOfRound(entries: readonly Entry[], start: IssueState): IssueFacts {
  const time: TimeSpent = {};
  const reactions: Reaction[] = [];
  const testHolds: number[] = [];
  let state = start;
  let firstGated: IssueState | undefined;
  let helped = false;
  let askedAtFirst = false;

  for (const entry of entries) {
    const { at, event } = entry;
    const spentOn = clockOf(state);
    if (spentOn) time[spentOn] = (time[spentOn] ?? 0) + Math.max(0, at - state.updatedAt);
    if (event.type === "gated") firstGated ??= state;
    if (event.type === "moved") {
      const question = state.stay.hold?.question;
      if (question && event.response) reactions.push(reactionTo(question, event.response));
      askedAtFirst ||= event.hold?.question !== undefined && state.pass.start === firstGated?.pass.start;
    }
    helped ||= isHelp(event, state);
    state = fold([entry], state);
    if (event.type === "moved" && holdRow(state)?.coversTests && needsTestApproval(state.change)) testHolds.push(at);
  }

  const outcome = outcomeOf(state);
  const runs = state.runs.filter((run) => run.end?.result.kind !== "unavailable");
  const implemented = runs.some(({ role, end }) => role === "implement" && end?.result.kind === "answer");
  const routedBack = entries.some(({ event }) => event.type === "moved" && event.cycle === "route_back");
  const mergedByPerson = outcome === "merged" && !entries.some(({ event }) => event.type === "merging");
  return {
    outcome,
    finishedAt: state.finishedAt,
    time,
    runs: runs.flatMap(({ end }) => (end ? [{ at: end.at, costUsd: end.usage.costUsd }] : [])),
    costUsd: wholeCost(runs),
    adopted: state.adopted === true,
    helped: helped || mergedByPerson,
    gate: firstGated && firstPass(entries, firstGated, askedAtFirst),
    tried: implemented || routedBack,
    routedBack,
    reactions,
    proven: state.change.proof !== undefined && isProven(state.change.proof),
    testHolds,
    flakes: entries.flatMap(({ at, event }) => flakyChecksIn(event).map((check) => ({ at, check }))),
  };
}

function flakyChecksIn(event: Event): readonly string[] {
  if (event.type === "flaked") return event.checks;
  return event.type === "checked" && event.flaky ? ["check_command"] : [];
}

/** What the time after this state counts towards. */
function clockOf({ place, open, paused, stay: { wait } }: IssueState): keyof TimeSpent | undefined {
  if (!open) return undefined;
  if (place === "hitl" || place === "parked") return "people";
  if (!isWorkStage(place)) return undefined;
  const needsPerson =
    wait?.for === "global_pause" || wait?.for === "merge" || wait?.for === "setup" || wait?.for === "base";
  return paused || needsPerson ? "people" : place;
}

/** What people do before the first run is part of filing the issue, and what they say once it has merged is too late. */
function isHelp(event: Event, before: IssueState): boolean {
  if (before.runs.length === 0 || (before.place === "merged" && event.type !== "moved")) return false;
  if (event.type === "moved") return event.by !== undefined;
  // A merge that the forge refused goes through only once a person has cleared the way, or merged it themselves.
  if (event.type === "waiting") return event.wait.for === "merge";
  if (event.type === "remarked") return !event.remark.bot;
  return ["heard", "comment_changed", "recorded", "requested", "reopened", "superseded"].includes(event.type);
}

function reactionTo({ recommended }: Question, response: Response): Reaction {
  if (response.kind === "choice") return response.option === recommended ? "recommended" : "other_option";
  return response.kind === "reply" ? "own_words" : "left_to_pipeline";
}

function outcomeOf({ place, finishedAt, epic }: IssueState): IssueFacts["outcome"] {
  if (place === "merged") return epic ? "epic" : "merged";
  return finishedAt === undefined ? "open" : "dropped";
}

function wholeCost(runs: readonly Run[]): number | undefined {
  const costs = runs.flatMap((run) => run.end?.usage.costUsd ?? []);
  return costs.length > 0 && costs.length === runs.length ? costs.reduce((sum, cost) => sum + cost) : undefined;
}

function firstPass(entries: readonly Entry[], before: IssueState, asked: boolean): IssueFacts["gate"] {
  const {
    labels,
    understanding: { hints, routeBacks },
  } = before;
  const [decision] = gateDecisions(entries);
  const researched = decision?.research || decision?.discover;
  return { route: asked ? "asked" : researched ? "researched" : "direct", input: { hints, routeBacks, labels } };
}
