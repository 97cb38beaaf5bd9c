import type { WorkStage } from "../rules/stages.ts";
import type { Settings } from "../settings.ts";
import type { IssueFacts, PaidRun } from "./facts.ts";
import { type GateReport, gateReport } from "./gate-report.ts";
import { dateOf, type Period } from "./period.ts";
import {
  type Cost,
  costOf,
  MIN_SAMPLE,
  meanOf,
  type Share,
  type Spread,
  shareOf,
  spreadOf,
  sumOf,
} from "./statistics.ts";

export interface Spending {
  cost_usd: number | null;
  runs: number;
  unpriced_runs: number;
}

/** The keys are public: this is what `hydraflow report --json` prints. */
export interface Report {
  days: number;
  since: string;
  /** A figure that rests on fewer cases than this is too uncertain to conclude from. */
  min_sample: number;
  throughput: {
    merged: number;
    /** How many of those were other people's pull requests. */
    adopted: number;
    /** How many of them have since been taken out by `/revert`. */
    reverted: number;
    epics: number;
    dropped: number;
    open: number;
    by_day: { date: string; merged: number }[];
  };
  /** Over merged issues. Each stage, and `people`, counts only the issues that spent time there. */
  lead_time_seconds: Record<WorkStage | "people" | "without_people" | "total", Spread>;
  /** Over merged issues: the checks with the base that it took to merge them, and the time from ready to merged. */
  merging: { checks: number; checks_per_merge: number | null; wait_seconds: Spread };
  cost_per_merged_usd: Cost;
  /** Every run that ended in the period, whatever became of its issue. */
  spending: Spending;
  /** The part of that which `preview` spent. */
  previews: Spending;
  merged_unaided: Share;
  /** The merged issues that their tests proved, and the period's requests to approve failing old tests. */
  proof: { proven: Share; holds: number };
  gate: GateReport;
  /** The checks that passed only on a rerun in the period, the worst first: `check_command`, or one of the forge's. */
  flaky_checks: { check: string; flakes: number; issues: number }[];
}

/** Covers the issues that finished in the period and those still open, so that a stuck one is not hidden. */
export function buildReport(
  all: readonly IssueFacts[],
  period: Period,
  settings: Settings,
  previews: readonly PaidRun[] = [],
): Report {
  const issues = all.filter(({ finishedAt }) => finishedAt === undefined || finishedAt >= period.since);
  const ended = (wanted: IssueFacts["outcome"]): IssueFacts[] => issues.filter(({ outcome }) => outcome === wanted);
  const merged = ended("merged");
  const mergeChecks = merged.map((issue) => issue.mergeChecks);
  const runs = issues.flatMap((issue) => issue.runs).filter(({ at }) => at >= period.since);
  return {
    days: period.dates.length,
    since: dateOf(period.since),
    min_sample: MIN_SAMPLE,
    throughput: {
      merged: merged.length,
      adopted: merged.filter(({ adopted }) => adopted).length,
      reverted: merged.filter(({ reverted }) => reverted).length,
      epics: ended("epic").length,
      dropped: ended("dropped").length,
      open: ended("open").length,
      by_day: byDay(merged, period),
    },
    lead_time_seconds: leadTime(merged),
    merging: {
      checks: sumOf(mergeChecks),
      checks_per_merge: meanOf(mergeChecks),
      wait_seconds: spreadOf(merged.flatMap(({ readyFor }) => (readyFor === undefined ? [] : readyFor / 1000))),
    },
    cost_per_merged_usd: costOf(merged),
    spending: spendingOf([...runs, ...previews]),
    previews: spendingOf(previews),
    merged_unaided: shareOf(merged, ({ helped }) => !helped),
    proof: {
      proven: shareOf(merged, ({ proven }) => proven),
      holds: issues.flatMap(({ testHolds }) => testHolds).filter((at) => at >= period.since).length,
    },
    gate: gateReport(issues, settings),
    flaky_checks: flakyChecks(issues, period),
  };
}

function flakyChecks(issues: readonly IssueFacts[], { since }: Period): Report["flaky_checks"] {
  const byIssue = issues.map(({ flakes }) => flakes.filter(({ at }) => at >= since));
  const once = new Map(byIssue.flat().map((flake) => [flake.shared ?? flake, flake.check]));
  const all = [...once.values()];
  return [...new Set(all)]
    .map((check) => ({
      check,
      flakes: all.filter((other) => other === check).length,
      issues: byIssue.filter((flakes) => flakes.some((flake) => flake.check === check)).length,
    }))
    .sort((one, other) => other.flakes - one.flakes);
}

function byDay(merged: readonly IssueFacts[], { dates }: Period): Report["throughput"]["by_day"] {
  const counts = new Map<string, number>();
  for (const { finishedAt = 0 } of merged) {
    const date = dateOf(finishedAt);
    counts.set(date, (counts.get(date) ?? 0) + 1);
  }
  return dates.map((date) => ({ date, merged: counts.get(date) ?? 0 }));
}

function leadTime(merged: readonly IssueFacts[]): Report["lead_time_seconds"] {
  const spread = (msOf: (time: IssueFacts["time"]) => number | undefined): Spread =>
    spreadOf(merged.flatMap(({ time }) => msOf(time) ?? []).map((ms) => ms / 1000));
  return {
    triage: spread((time) => time.triage),
    plan: spread((time) => time.plan),
    implement: spread((time) => time.implement),
    review: spread((time) => time.review),
    people: spread((time) => time.people),
    without_people: spread((time) => sumOf(Object.values(time)) - (time.people ?? 0)),
    total: spread((time) => sumOf(Object.values(time))),
  };
}

export function spendingOf(runs: readonly Pick<PaidRun, "costUsd">[]): Spending {
  const costs = runs.flatMap(({ costUsd }) => costUsd ?? []);
  const unknown = costs.length === 0 && runs.length > 0;
  return { cost_usd: unknown ? null : sumOf(costs), runs: runs.length, unpriced_runs: runs.length - costs.length };
}
