import type { Answer } from "../answers.ts";
import type { Gate } from "../journal/values.ts";
import { decideGate, type GateInput } from "../rules/gate.ts";
import type { Settings } from "../settings.ts";
import type { IssueFacts } from "./facts.ts";
import { THRESHOLDS } from "./gate-report.ts";
import { type Spending, spendingOf } from "./report.ts";
import { type Cost, costOf, type Share, shareOf, sumOf } from "./statistics.ts";

/** What came of trying triage on one issue. */
export type Tried = Triaged | Left;

interface TriedIssue {
  number: number;
  title: string;
  /** The agent's runs that did any work. */
  runs: readonly { costUsd?: number }[];
}

export interface Triaged extends TriedIssue {
  answer: Answer<"triage">;
  gateInput: GateInput;
  /** Why it would be planned though triage would close it. */
  objection?: string;
}

/** Why an issue has no verdict. The last four end the preview, and are then the cause for all that are left. */
export interface Obstacle {
  cause: "failed" | "closed" | "base" | "budget" | "paused" | "interrupted" | "unavailable";
  reason: string;
}

type Left = TriedIssue & Obstacle;

export interface PreviewedIssue
  extends Pick<Answer<"triage">, "verdict" | "clarity_score" | "needs_discovery" | "questions"> {
  number: number;
  title: string;
  /** `researched` stands for code research, discovery or both. */
  outcome: "planned" | "researched" | "parked" | "closed";
  reason: string;
  duplicate_of: number | null;
  /** For one that is parked or closed, what the gate would say if it got there. */
  gate: Gate;
  cost_usd: number | null;
}

/** The keys are public: this is what `hydraflow preview --json` prints. */
export interface Preview {
  issues: PreviewedIssue[];
  not_previewed: (Obstacle & Pick<PreviewedIssue, "number" | "title" | "cost_usd">)[];
  /** What the preview itself has cost. */
  spending: Spending;
  clarity_threshold: number;
  /** Out of the issues that would reach the gate. */
  thresholds: { clarity_threshold: number; to_discovery: Share }[];
  /** What taking `issues` through the pipeline would cost. Null where no merged issue has a known cost. */
  estimate_usd: number | null;
  /** The cost of the merged issues that it rests on, by the way that they took. */
  history: Record<"planned" | "researched" | "all", Cost>;
}

export function buildPreview(tried: readonly Tried[], past: readonly IssueFacts[], settings: Settings): Preview {
  const triaged = tried.filter((issue) => "answer" in issue);
  const issues = triaged.map((issue) => previewedIssue(issue, settings));
  const gated = triaged.filter(reachesGate);
  const history = historyOf(past);
  return {
    issues,
    not_previewed: tried
      .filter((issue) => "cause" in issue)
      .map(({ runs, ...left }) => ({ ...left, cost_usd: spendingOf(runs).cost_usd })),
    spending: spendingOf(tried.flatMap(({ runs }) => runs)),
    clarity_threshold: settings.clarity_threshold,
    thresholds: THRESHOLDS.map((clarity_threshold) => ({
      clarity_threshold,
      to_discovery: shareOf(
        gated,
        ({ gateInput }) => decideGate(gateInput, { ...settings, clarity_threshold }).discover,
      ),
    })),
    estimate_usd: estimate(issues, history),
    history,
  };
}

function previewedIssue(issue: Triaged, settings: Settings): PreviewedIssue {
  const { number, title, answer, objection } = issue;
  const { verdict, clarity_score, needs_discovery, questions, duplicate_of = null } = answer;
  const gate = decideGate(issue.gateInput, settings);
  return {
    ...{ number, title, verdict, clarity_score, needs_discovery, questions, duplicate_of, gate },
    outcome: outcomeOf(issue, gate),
    reason: objection ?? answer.reason,
    cost_usd: spendingOf(issue.runs).cost_usd,
  };
}

function reachesGate({ answer, objection }: Triaged): boolean {
  return answer.verdict === "ready" || objection !== undefined;
}

function outcomeOf(issue: Triaged, { research, discover }: Gate): PreviewedIssue["outcome"] {
  if (reachesGate(issue)) return research || discover ? "researched" : "planned";
  return issue.answer.verdict === "park" ? "parked" : "closed";
}

/** An issue that never passed the gate, such as an adopted pull request, came only part of the way. */
function historyOf(past: readonly IssueFacts[]): Preview["history"] {
  const merged = past.filter(({ outcome, gate, adopted }) => outcome === "merged" && gate && !adopted);
  return {
    planned: costOf(merged.filter(({ gate }) => gate?.route === "direct")),
    researched: costOf(merged.filter(({ gate }) => gate?.route !== "direct")),
    all: costOf(merged),
  };
}

/** By means, since the rare costly issue is part of any total. One that ends in triage costs what its preview did. */
function estimate(issues: readonly PreviewedIssue[], history: Preview["history"]): number | null {
  const { mean: ofAll } = history.all;
  if (ofAll === null) return null;
  const expected = ({ outcome, cost_usd }: PreviewedIssue): number =>
    outcome === "parked" || outcome === "closed" ? (cost_usd ?? 0) : (history[outcome].mean ?? ofAll);
  return sumOf(issues.map(expected));
}
