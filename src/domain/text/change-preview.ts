import { parseAnswer } from "../answers.ts";
import type { IssueState } from "../journal/state.ts";
import type { FileChange } from "../journal/values.ts";
import { needsTestApproval } from "../proof/verdict.ts";
import { describeCost } from "../rules/spending.ts";
import { revertWords } from "./change-text.ts";
import { withoutControls } from "./commit-message.ts";
import { firstFew, oneLine, paragraphs, plural } from "./format.ts";
import { proofLines } from "./proof-text.ts";

/** What a person needs in order to decide on a change. The dashboard and the terminal both render this. */
export interface ChangePreview {
  commit: string;
  /** The implementer's words, in Markdown. */
  summary: string;
  lines: readonly PreviewLine[];
  /** Old tests fail with it, and no person has approved that. */
  needs_test_approval: boolean;
}

export interface PreviewLine {
  label: string;
  text: string;
  /** `warning` marks what a person should weigh before they approve. */
  tone: "neutral" | "success" | "warning";
  files?: readonly FileChange[];
}

/** Each gives its lines about the commit, or none. */
const LINES: readonly ((state: IssueState, commit: string) => PreviewLine | PreviewLine[] | undefined)[] = [
  filesLine,
  checkLine,
  forgeChecksLine,
  linesOfProof,
  reviewLine,
  costLine,
];

const NAMES_SHOWN = 6;

export function changePreview(state: IssueState): ChangePreview | undefined {
  const commit = state.change.size?.commit ?? state.pass.approved?.commit;
  if (commit === undefined) return undefined;
  const lines = LINES.flatMap((line) => line(state, commit) ?? []);
  return { commit, summary: summaryOf(state), lines, needs_test_approval: needsTestApproval(state.change) };
}

export function sizeText({ added, removed, binary }: { added: number; removed: number; binary?: boolean }): string {
  return binary ? "binary" : `+${added} −${removed}`;
}

/** The change as a whole, and the latest run's account of its rework. */
function summaryOf({ planning, runs, adopted, change: { revert } }: IssueState): string {
  // The last run's summary may be that of the change which is taken out.
  if (revert) {
    const { title, summary } = revertWords(revert);
    return withoutControls(paragraphs(title, summary));
  }
  const first = planning.plan?.described?.summary.trim();
  const result = runs.findLast(({ role }) => role === "implement")?.end?.result;
  const parsed = result?.kind === "answer" ? parseAnswer("implement", result.answer) : undefined;
  const latest = parsed?.ok ? parsed.answer.summary.trim() : undefined;
  return withoutControls(
    paragraphs(first, latest && latest !== first && (first || adopted ? `**Latest rework:** ${latest}` : latest)),
  );
}

function filesLine({ change: { size } }: IssueState): PreviewLine | undefined {
  if (!size) return undefined;
  const { files, largest } = size;
  const cut = largest.length < files ? `. The ${largest.length} largest:` : "";
  return { label: "Files", text: `${plural(files, "file")}, ${sizeText(size)}${cut}`, tone: "neutral", files: largest };
}

function checkLine({ change }: IssueState, commit: string): PreviewLine | undefined {
  const check = change.checks.findLast((one) => one.commit === commit && !one.ofBase && !one.base);
  if (!check) {
    return change.forgeChecks?.commit === commit
      ? undefined
      : { label: "Check", text: "None has run on this commit.", tone: "warning" };
  }
  const result = !check.passed ? "Failed" : check.flaky ? "Passed, but only on a rerun" : "Passed";
  const tone = check.passed && !check.flaky ? "success" : "warning";
  return { label: "Check", text: `${result}: ${oneLine(check.command)}`, tone };
}

function forgeChecksLine({ change: { forgeChecks, flaked } }: IssueState, commit: string): PreviewLine | undefined {
  if (forgeChecks?.commit !== commit) return undefined;
  const { passed, ignored, doubt } = forgeChecks;
  const concerns = [
    doubt,
    ignored.length > 0 && `Failed, and ignored: ${names(ignored)}.`,
    flaked.includes(commit) && "That took a rerun.",
  ].filter(Boolean);
  const text = [passed.length > 0 && `Passed: ${names(passed)}.`, ...concerns].filter(Boolean).join(" ");
  if (text === "") return { label: "CI", text: "The forge ran no check.", tone: "neutral" };
  return { label: "CI", text, tone: concerns.length > 0 ? "warning" : "success" };
}

function linesOfProof({ change, pass }: IssueState, commit: string): PreviewLine[] {
  const isCurrent = change.proof && [commit, pass.approved?.commit].includes(change.proof.commit);
  return isCurrent ? proofLines(change).map(({ text, tone }) => ({ label: "Proof", text, tone })) : [];
}

function reviewLine({ pass: { approved } }: IssueState): PreviewLine {
  return approved
    ? { label: "Review", text: `Approved: ${oneLine(withoutControls(approved.summary), 600)}`, tone: "success" }
    : { label: "Review", text: "Not reviewed yet.", tone: "neutral" };
}

function costLine({ runs }: IssueState): PreviewLine {
  return { label: "Cost", text: describeCost(runs), tone: "neutral" };
}

function names(all: readonly string[]): string {
  return firstFew(
    all.map((name) => oneLine(name, 80)),
    NAMES_SHOWN,
  );
}
