import { decideGate } from "../rules/gate.ts";
import type { Settings } from "../settings.ts";
import type { IssueFacts, Reaction, Route } from "./facts.ts";
import { type Cost, costOf, type Share, shareOf } from "./statistics.ts";

type Gated = IssueFacts & Required<Pick<IssueFacts, "gate">>;

export interface Group {
  issues: number;
  merged: number;
  /** Out of the issues whose plan an implementer tried, or that were routed back. */
  routed_back: Share;
  /** Over the merged issues. */
  cost_usd: Cost;
}

interface Threshold {
  clarity_threshold: number;
  to_discovery: Share;
  /** Of the issues that were planned directly and then routed back, those that it would have sent to discovery. */
  direct_route_backs: Share;
}

export interface GateReport {
  clarity_threshold: number;
  issues: number;
  routes: Record<Route, Group>;
  /** Only the scores that occur, rounded down. Null is for issues that triage never scored. */
  by_clarity: (Group & { score: number | null; routes: Record<Route, number> })[];
  /** What became of each shaping question that is no longer open. */
  answers: Record<Reaction, number>;
  /** Out of the questions that a person answered. */
  took_recommendation: Share;
  thresholds: Threshold[];
}

export const THRESHOLDS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];

export function gateReport(all: readonly IssueFacts[], settings: Settings): GateReport {
  const issues = all.filter((issue): issue is Gated => issue.gate !== undefined);
  const reactions = all.flatMap((issue) => issue.reactions);
  const times = (wanted: Reaction): number => reactions.filter((reaction) => reaction === wanted).length;
  return {
    clarity_threshold: settings.clarity_threshold,
    issues: issues.length,
    routes: byRoute(issues, groupOf),
    by_clarity: [0, ...THRESHOLDS, null].flatMap((score) => {
      const scored = issues.filter((issue) => scoreOf(issue) === score);
      return scored.length === 0
        ? []
        : [{ score, ...groupOf(scored), routes: byRoute(scored, ({ length }) => length) }];
    }),
    answers: {
      recommended: times("recommended"),
      other_option: times("other_option"),
      own_words: times("own_words"),
      left_to_pipeline: times("left_to_pipeline"),
    },
    took_recommendation: { count: times("recommended"), of: reactions.length - times("left_to_pipeline") },
    thresholds: THRESHOLDS.map((threshold) => replay(issues, { ...settings, clarity_threshold: threshold })),
  };
}

function byRoute<Result>(issues: readonly Gated[], measure: (issues: Gated[]) => Result): Record<Route, Result> {
  const on = (route: Route): Result => measure(issues.filter(({ gate }) => gate.route === route));
  return { direct: on("direct"), researched: on("researched"), asked: on("asked") };
}

function groupOf(issues: readonly Gated[]): Group {
  const merged = issues.filter(({ outcome }) => outcome === "merged");
  const tried = issues.filter((issue) => issue.tried);
  return {
    issues: issues.length,
    merged: merged.length,
    routed_back: shareOf(tried, (issue) => issue.routedBack),
    cost_usd: costOf(merged),
  };
}

function scoreOf({ gate }: Gated): number | null {
  const score = gate.input.hints?.clarityScore;
  return score === undefined ? null : Math.floor(score);
}

/** Runs the gate again on each issue's first input, with other settings. */
function replay(issues: readonly Gated[], settings: Settings): Threshold {
  const discovers = ({ gate }: Gated): boolean => decideGate(gate.input, settings).discover;
  const missed = issues.filter(({ gate, routedBack }) => gate.route === "direct" && routedBack);
  return {
    clarity_threshold: settings.clarity_threshold,
    to_discovery: shareOf(issues, discovers),
    direct_route_backs: shareOf(missed, discovers),
  };
}
