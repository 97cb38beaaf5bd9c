import type { Change } from "../journal/state.ts";
import type { NewTests, OldTests, Proof } from "../proof/results.ts";
import { needsTestApproval } from "../proof/verdict.ts";
import { codeSpan, firstFew, oneLine } from "./format.ts";

export interface ProofLine {
  text: string;
  tone: "neutral" | "success" | "warning";
  /** The end of what the failing command printed. */
  output?: string;
}

const FILES_SHOWN = 5;

const NEW_TESTS: Readonly<Record<NewTests["result"], ProofLine>> = {
  fail_without_change: { text: "New tests fail without the change", tone: "success" },
  pass_without_change: { text: "New tests pass without the change too, so they do not test it", tone: "warning" },
  none: { text: "No test was added or altered", tone: "neutral" },
  unknown: { text: "It is unknown whether new tests fail without the change", tone: "warning" },
};

const OLD_TESTS: Readonly<Record<OldTests["result"], ProofLine>> = {
  untouched: { text: "Old tests are untouched", tone: "success" },
  pass: { text: "Old tests still pass with the change, as they stood before it", tone: "success" },
  fail: { text: "Old tests fail with the change, as they stood before it", tone: "warning" },
  declared: { text: "Old tests were changed as the plan declared, and not run as they stood", tone: "warning" },
  unknown: { text: "It is unknown whether old tests still pass with the change", tone: "warning" },
};

/** The proof in two lines: the new tests, then the old. In Markdown, paths are code. */
export function proofLines(
  { proof, approvedTests }: Pick<Change, "proof" | "approvedTests">,
  form: "plain" | "markdown" = "plain",
): ProofLine[] {
  if (!proof) return [];
  const { newTests, oldTests, declared, toApprove } = proof;
  const name = (path: string): string => (form === "plain" ? oneLine(path) : codeSpan(path));
  const list = (paths: readonly string[]): string => firstFew(paths.map(name), FILES_SHOWN);
  const lineOf = ({ text, tone }: ProofLine, { files, reason, output }: Proof["newTests" | "oldTests"]): ProofLine => ({
    text: `${text}${reason ? `, as ${reason}` : ""}${files.length > 0 ? `: ${list(files)}` : ""}.`,
    ...{ tone, output },
  });

  const onlyDeclared = oldTests.result === "declared";
  const old = lineOf(OLD_TESTS[oldTests.result], onlyDeclared ? { ...oldTests, files: declared } : oldTests);
  const notes = [
    toApprove.length > 0 && !needsTestApproval({ proof, approvedTests }) && "A person approved that.",
    !onlyDeclared &&
      declared.length > 0 &&
      `Changed as the plan declared, and not run as they stood: ${list(declared)}.`,
  ].filter(Boolean);
  return [
    lineOf(NEW_TESTS[newTests.result], newTests),
    { ...old, text: [old.text, ...notes].join(" "), tone: declared.length > 0 ? "warning" : old.tone },
  ];
}

export function proofMarkdown(change: Pick<Change, "proof" | "approvedTests">): string[] {
  return proofLines(change, "markdown").map(({ text }) => text);
}
