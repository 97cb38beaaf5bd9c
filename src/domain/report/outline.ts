import { oneLine, plural } from "../text/format.ts";
import type { GateReport, Group } from "./gate-report.ts";
import type { Report } from "./report.ts";
import type { Share } from "./statistics.ts";
import { costDetail, flagged, isFlagged, meanCost, percent, shareText, spendingText, timeText } from "./wording.ts";

// The report as headlines and tables. The terminal and the dashboard both render this, so they cannot disagree.

export interface Headline {
  label: string;
  value: string;
  detail: string;
}

export interface Table {
  title: string;
  note: string;
  columns: readonly string[];
  rows: readonly Row[];
}

interface Row {
  cells: readonly string[];
  /** The figure in the second column, for a chart. */
  size?: number;
  current?: boolean;
}

interface Outline {
  headlines: Headline[];
  tables: Table[];
  /** Whether any figure is marked as resting on too few cases. */
  flagged: boolean;
}

/** Undefined if the period has no issues and no previews. Empty tables are left out. */
export function outlineOf(report: Report): Outline | undefined {
  const { throughput, gate } = report;
  const { merged, epics, dropped, open } = throughput;
  if (merged + epics + dropped + open + report.previews.runs === 0) return undefined;
  const headlines = headlinesOf(report);
  const tables = [
    merged > 0 && leadTime(report),
    report.flaky_checks.length > 0 && flakyChecks(report),
    gate.issues > 0 && routes(gate),
    gate.issues > 0 && clarity(gate),
    Object.values(gate.answers).some(Boolean) && answers(gate),
    gate.issues > 0 && thresholds(gate),
  ].filter((table) => table !== false);
  const cells = tables.flatMap(({ rows }) => rows).flatMap((row) => row.cells);
  const figures = [...headlines.map(({ value }) => value), ...cells];
  return { headlines, tables, flagged: figures.some(isFlagged) };
}

function headlinesOf(report: Report): Headline[] {
  const { throughput, cost_per_merged_usd: cost, merged_unaided, proof, spending, previews } = report;
  const { merged, adopted, epics, dropped, open } = throughput;
  const others = [
    adopted > 0 && `${adopted} of them adopted`,
    `${open} open`,
    `${dropped} ended unmerged`,
    epics > 0 && `${plural(epics, "epic")} done`,
  ];
  const unpriced = spending.unpriced_runs > 0 ? `, ${spending.unpriced_runs} of unknown cost` : "";
  const previewed = previews.runs > 0 ? `; previews took ${previews.runs} (${spendingText(previews)})` : "";
  return [
    { label: "Merged", value: String(merged), detail: others.filter(Boolean).join(", ") },
    {
      label: "With no person's help",
      value: percent(merged_unaided),
      detail: `${merged_unaided.count} of ${merged} merged`,
    },
    {
      label: "Proven by their tests",
      value: percent(proof.proven),
      detail: `${proof.proven.count} of ${merged} merged, ${plural(proof.holds, "hold")} for old tests`,
    },
    { label: "Cost per merged issue", value: meanCost(cost), detail: costDetail(cost) },
    {
      label: "Spent",
      value: spendingText(spending),
      detail: `${plural(spending.runs, "run")}${unpriced}${previewed}`,
    },
    ...mergingHeadlines(report),
  ];
}

function mergingHeadlines({ throughput: { merged, reverted }, merging }: Report): Headline[] {
  const { median, p90, count } = merging.wait_seconds;
  return [
    {
      label: "Checks per merge",
      value: flagged((merging.checks_per_merge ?? 0).toFixed(2), merged),
      detail: `${plural(Number(merging.checks.toFixed(1)), "check")} with the base, for ${plural(merged, "merge")}`,
    },
    {
      label: "Wait to merge",
      value: flagged(timeText(median ?? 0), count),
      detail: count === 0 ? "From approval to merge" : `Median of ${count}; 90th percentile ${timeText(p90 ?? 0)}`,
    },
    { label: "Reverted", value: String(reverted), detail: `of ${merged} merged` },
  ];
}

function leadTime({ lead_time_seconds: times }: Report): Table {
  const row = (label: string, key: keyof typeof times): Row => {
    const { median, p90, count } = times[key];
    const figures = [median, p90].map((seconds) => flagged(timeText(seconds ?? 0), count));
    return { cells: [label, ...figures, String(count)], size: median ?? 0 };
  };
  const withoutBar = ({ cells }: Row): Row => ({ cells });
  return {
    title: "Lead time",
    note: "Of merged issues. A stage includes its queue, its checks and any rework, but no wait for a person.",
    columns: ["Stage", "Median", "90th percentile", "Issues"],
    rows: [
      row("Triage", "triage"),
      row("Plan", "plan"),
      row("Implement", "implement"),
      row("Review", "review"),
      withoutBar(row("All four stages", "without_people")),
      withoutBar(row("Waiting for people", "people")),
      withoutBar(row("Label to merge", "total")),
    ],
  };
}

function flakyChecks({ flaky_checks: checks }: Report): Table {
  return {
    title: "Flaky checks",
    note: "These failed, and then passed on a rerun. That cost no agent run, but it cost time.",
    columns: ["Check", "Flakes", "Issues"],
    rows: checks.map(({ check, flakes, issues }) => ({
      cells: [oneLine(check, 60), String(flakes), String(issues)],
      size: flakes,
    })),
  };
}

const GROUP_COLUMNS = ["Issues", "Routed back", "Merged", "Mean cost", "Cost unknown"];

function groupCells({ issues, routed_back, merged, cost_usd }: Group): string[] {
  return [String(issues), shareText(routed_back), String(merged), meanCost(cost_usd), String(cost_usd.unknown)];
}

function routes({ routes: { direct, researched, asked } }: GateReport): Table {
  const groups = { "Planned directly": direct, Researched: researched, "Asked a person": asked };
  return {
    title: "What the gate decided",
    note:
      "By first planning pass. Route-backs are of issues whose plan was tried, costs of merged ones. " +
      "The gate sends vaguer issues to research, so a gap between groups does not show what research caused.",
    columns: ["Route", ...GROUP_COLUMNS],
    rows: Object.entries(groups).map(([name, group]) => ({ cells: [name, ...groupCells(group)], size: group.issues })),
  };
}

function clarity({ by_clarity }: GateReport): Table {
  return {
    title: "By clarity score",
    note: "Triage scores each issue from 0 (vague) to 10 (clear).",
    columns: ["Score", ...GROUP_COLUMNS, "Direct"],
    rows: by_clarity.map((group) => ({
      cells: [String(group.score ?? "None"), ...groupCells(group), String(group.routes.direct)],
      size: group.issues,
    })),
  };
}

function answers({ answers: counts, took_recommendation: { of } }: GateReport): Table {
  const row = (label: string, share: Share): Row => ({
    cells: [label, String(share.count), percent(share)],
    size: share.count,
  });
  return {
    title: "How questions were answered",
    note: "A question is left to the pipeline when it times out, or a person says to go on without choosing.",
    columns: ["Answer", "Questions", "Of those answered"],
    rows: [
      row("Took the recommendation", { count: counts.recommended, of }),
      row("Chose another option", { count: counts.other_option, of }),
      row("Replied in their own words", { count: counts.own_words, of }),
      { cells: ["Left to the pipeline", String(counts.left_to_pipeline), ""], size: counts.left_to_pipeline },
    ],
  };
}

function thresholds({ thresholds: all, clarity_threshold: current }: GateReport): Table {
  return {
    title: "With another clarity_threshold",
    note:
      "The same issues, put through the gate again. The last column is of those planned directly and then routed back. " +
      "Whether discovery would have spared them that is unknown.",
    columns: ["Threshold", "Sent to discovery", "Route-backs it would have researched"],
    rows: all.map(({ clarity_threshold: threshold, to_discovery, direct_route_backs }) => ({
      cells: [
        threshold === current ? `${threshold} (current)` : String(threshold),
        shareText(to_discovery),
        shareText(direct_route_backs),
      ],
      size: to_discovery.count,
      current: threshold === current,
    })),
  };
}
