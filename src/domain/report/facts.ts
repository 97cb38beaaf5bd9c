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

interface Flake {
  at: number;
  check: string;
  /** The same for all the issues that shared a check of the train. */
  shared?: string;
}

/** All that the report keeps of one issue's way through the pipeline. */
export interface IssueFacts {
  /** An epic merges no change of its own, so it is kept apart from its children. A `revert` has ended, done or given up. */
  outcome: "merged" | "epic" | "revert" | "dropped" | "open";
  /** Set on a merge that was taken out again, and on the revert that did it. */
  reverted: boolean;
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
  flakes: readonly Flake[];
  /** Its trial merges' checks, and its share of each of the train's. */
  mergeChecks: number;
  /** Milliseconds since it last became ready to merge, without waits for people. */
  readyFor?: number;
  /** Its new tests fail without it, and its old tests are untouched or pass. */
  proven: boolean;
  /** When a person was asked to approve failing old tests. */
  testHolds: readonly number[];
}

/** A merged issue that is put back into the pipeline starts a new record, so that its merge still counts. So does a revert. */
export function factsOf(entries: readonly Entry[], start = fold([])): IssueFacts[] {
  const end = endOfRound(entries);
  const first = factsOfRound(entries.slice(0, end), start);
  if (end === entries.length) return [first];

  const later = factsOf(entries.slice(end), { ...fold(entries.slice(0, end), start), runs: [], finishedAt: undefined });
  // A revert that was given up may be followed by one that was not.
  const next = later.find(({ outcome, reverted }) => outcome !== "revert" || reverted);
  const reverted = first.reverted || (first.outcome === "merged" && next?.outcome === "revert");
  // Labels that led to no run are no second try.
  const tries = later.filter(({ outcome, runs }) => outcome === "open" || outcome === "revert" || runs.length > 0);
  return [{ ...first, reverted }, ...tries];
}

/** The index of the first entry that belongs to the next record. */
function endOfRound(entries: readonly Entry[]): number {
  const merge = entries.findIndex(({ event }) => event.type === "moved" && event.to === "merged" && !event.by);
  const end = entries.findIndex(({ event }, index) => {
    if (index === 0) return false;
    const isPutBack = event.type === "moved" && merge >= 0 && index > merge;
    return (
      isPutBack || entries[index + 1]?.event.type === "revert_asked" || entries[index - 1]?.event.type === "reverted"
    );
  });
  return end < 0 ? entries.length : end;
}

function factsOfRound(entries: readonly Entry[], start: IssueState): IssueFacts {
  const time: TimeSpent = {};
  const reactions: Reaction[] = [];
  const testHolds: number[] = [];
  let state = start;
  let firstGated: IssueState | undefined;
  let helped = false;
  let askedAtFirst = false;
  let readyFor: number | undefined;

  for (const entry of entries) {
    const { at, event } = entry;
    const spentOn = clockOf(state);
    const elapsed = Math.max(0, at - state.updatedAt);
    if (spentOn) time[spentOn] = (time[spentOn] ?? 0) + elapsed;
    readyFor = readyAfter(event, state, readyFor === undefined || spentOn !== "review" ? readyFor : readyFor + elapsed);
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

  const reverted = entries.at(-1)?.event.type === "reverted";
  const isRevert = entries.some(({ event }) => event.type === "revert_asked") && state.change.revert !== undefined;
  const finishedAt = reverted ? state.updatedAt : state.finishedAt;
  const outcome = reverted || (isRevert && finishedAt !== undefined) ? "revert" : outcomeOf(state);
  const runs = state.runs.filter((run) => run.end?.result.kind !== "unavailable");
  const implemented = runs.some(({ role, end }) => role === "implement" && end?.result.kind === "answer");
  const routedBack = entries.some(({ event }) => event.type === "moved" && event.cycle === "route_back");
  const mergedByPerson = outcome === "merged" && !entries.some(({ event }) => leadsToMerge(event));
  return {
    ...{ outcome, reverted, finishedAt, time, readyFor },
    mergeChecks: entries.reduce((sum, { event }) => sum + mergeChecksIn(event), 0),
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
    flakes: entries.flatMap(flakesIn),
  };
}

function flakesIn({ at, event }: Entry): Flake[] {
  const check = "check_command";
  if (event.type === "flaked") return event.checks.map((name) => ({ at, check: name }));
  if (event.type === "train_checked" && event.flaky) return [{ at, check, shared: `${event.id} ${event.issues}` }];
  return event.type === "checked" && event.flaky ? [{ at, check }] : [];
}

/** The local forge lands a batch with no `merging` in its members' journals. */
function leadsToMerge(event: Event): boolean {
  return event.type === "merging" || (event.type === "train_checked" && event.passed);
}

function mergeChecksIn(event: Event): number {
  if (event.type === "train_checked") return 1 / event.issues.length;
  return event.type === "checked" && event.base !== undefined ? 1 : 0;
}

/** The wait to merge starts anew at review's approval, and at a person's after that. A way back ends it. */
function readyAfter(event: Event, before: IssueState, readyFor: number | undefined): number | undefined {
  if (event.type === "approved") return 0;
  if (event.type !== "moved" || readyFor === undefined || !isWorkStage(event.to)) return readyFor;
  if (event.to !== "review") return undefined;
  return holdRow(before)?.approve === "grant" ? 0 : readyFor;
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
