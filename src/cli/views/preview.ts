import type { Preview } from "../../app/operations/preview.ts";
import type { PreviewedIssue } from "../../domain/report/preview.ts";
import { MIN_SAMPLE } from "../../domain/report/statistics.ts";
import { spendingText } from "../../domain/report/wording.ts";
import { describeGate } from "../../domain/rules/gate.ts";
import { dollars } from "../../domain/rules/spending.ts";
import { firstFew, oneLine, paragraphs, plural } from "../../domain/text/format.ts";
import { type Paint, painterFor, printableLine, type Style, widthOf } from "../terminal.ts";
import { hang, table } from "./layout.ts";

type Outcome = PreviewedIssue["outcome"];

const OUTCOMES: readonly { outcome: Outcome; words: string }[] = [
  { outcome: "planned", words: "planned at once" },
  { outcome: "researched", words: "researched first" },
  { outcome: "parked", words: "parked" },
  { outcome: "closed", words: "closed" },
];
const STYLES: Readonly<Record<Outcome, Style>> = {
  planned: "green",
  researched: "cyan",
  parked: "yellow",
  closed: "dim",
};
const INDENT = "    ";
const MOST_NUMBERS = 50;
const MOST_CHARACTERS = 600;

export function previewText(preview: Preview, stream: NodeJS.WriteStream): string {
  const { issues, not_previewed: left, spending } = preview;
  if (issues.length + left.length === 0) return "There is no open issue to preview.";
  const [paint, width] = [painterFor(stream), widthOf(stream)];
  const prose = (text: string): string => hang("", text, width);
  return paragraphs(
    issues.length > 0 && issueLines(issues, paint, width).join("\n"),
    thresholdLines(preview, paint, width).join("\n"),
    left.length > 0 &&
      [paint("bold", `Not previewed: ${plural(left.length, "issue")}`), ...leftLines(left, width)].join("\n"),
    issues.length > 0 && [prose(totals(issues)), ...estimateLines(preview, width)].join("\n"),
    prose(
      `This preview cost ${spendingText(spending)}, in ${plural(spending.runs, "agent run")}. It changed nothing on the forge.`,
    ),
  );
}

function issueLines(issues: readonly PreviewedIssue[], paint: Paint, width: number): string[] {
  const rows = issues.map((issue) => [
    `#${issue.number}`,
    paint(STYLES[issue.outcome], nextStep(issue)),
    String(issue.clarity_score),
    dollars(issue.cost_usd),
    printableLine(issue.title),
  ]);
  const [header = "", ...lines] = table([["Issue", "Next", "Clarity", "Cost", "Title"], ...rows], width);
  const below = (lead: string, text: string): string =>
    hang(INDENT + lead, printableLine(oneLine(text, MOST_CHARACTERS)), width);
  return [
    paint("dim", header),
    ...issues.flatMap(({ outcome, verdict, reason, questions, gate }, index) => {
      const why = [
        ...(verdict === "ready" && outcome === "planned" ? [] : [reason]),
        ...(outcome === "researched" ? gate.reasons : []),
      ];
      return [
        lines[index] ?? "",
        ...(why.length > 0 ? [paint("dim", below("", why.join(" ")))] : []),
        ...(outcome === "parked" ? questions.map((question) => below("- ", question)) : []),
      ];
    }),
  ];
}

function nextStep({ outcome, gate, duplicate_of: original }: PreviewedIssue): string {
  if (outcome === "parked") return "park";
  if (outcome === "closed") return original !== null && original > 0 ? `close, duplicate of #${original}` : "close";
  return describeGate(gate);
}

function thresholdLines({ thresholds, clarity_threshold: current }: Preview, paint: Paint, width: number): string[] {
  if (thresholds.every(({ to_discovery }) => to_discovery.of === 0)) return [];
  const rows = thresholds.map(({ clarity_threshold: threshold, to_discovery: { count, of } }) =>
    threshold === current
      ? [paint("bold", `${threshold} (current)`), paint("bold", `${count} of ${of}`)]
      : [String(threshold), `${count} of ${of}`],
  );
  const [header = "", ...lines] = table([["clarity_threshold", "Sent to discovery"], ...rows], width);
  return [paint("dim", header), ...lines];
}

/** Issues that were left for one reason share a line. */
function leftLines(left: Preview["not_previewed"], width: number): string[] {
  return [...new Set(left.map(({ reason }) => reason))].map((reason) => {
    const numbers = left.filter((issue) => issue.reason === reason).map(({ number }) => `#${number}`);
    return hang(INDENT, `${firstFew(numbers, MOST_NUMBERS)}: ${printableLine(reason)}`, width);
  });
}

function totals(issues: readonly PreviewedIssue[]): string {
  const counts = OUTCOMES.map(
    ({ outcome, words }) => `${issues.filter((issue) => issue.outcome === outcome).length} ${words}`,
  );
  return `Of ${plural(issues.length, "issue")}: ${counts.join(", ")}.`;
}

function estimateLines({ issues, estimate_usd: total, history }: Preview, width: number): string[] {
  if (total === null) return [hang("", "There is no estimate: no issue of known cost has merged here yet.", width)];
  const groups = OUTCOMES.flatMap(({ outcome, words }) => {
    if (outcome === "parked" || outcome === "closed" || !issues.some((issue) => issue.outcome === outcome)) return [];
    const isAlike = history[outcome].count > 0;
    const { mean, count } = isAlike ? history[outcome] : history.all;
    const basis = isAlike ? "like it" : "of the other kind, for want of any like it";
    const few = count < MIN_SAMPLE ? " (too few to rely on)" : "";
    return `${dollars(mean)} for each that is ${words}: the mean of ${plural(count, "merged issue")} ${basis}${few}.`;
  });
  const endsInTriage = issues.some(({ outcome }) => outcome === "parked" || outcome === "closed");
  const parts = endsInTriage ? [...groups, "One triage run for each that is parked or closed."] : groups;
  return [
    hang("", `Taking them through the pipeline would cost about ${dollars(total)}.`, width),
    ...parts.map((part) => hang("- ", part, width)),
  ];
}
