import type { NewTests, OldTests, Proof, TrialResult } from "./results.ts";
import type { TestChange } from "./test-changes.ts";

// From the results of an experiment to its verdict, and from the verdicts to what may merge.

export interface Findings {
  files: readonly string[];
  /** Of the trial that passed, or else of the first. */
  result?: TrialResult;
  /** Why a failure shows nothing about the change, if so. */
  doubt?: { reason: string; output?: string };
}

/** `findings` is undefined where there was nothing to try. */
export function judgeNewTests(findings: Findings | undefined, changes: readonly TestChange[]): NewTests {
  const inline = inlineFiles(changes, "added");
  const { files = [], result, doubt } = findings ?? {};
  const about = { files: [...files] };
  if (doubt) return { result: "unknown", ...about, ...doubt };
  if (result?.outcome === "failed") return { result: "fail_without_change", ...about, output: result.output };
  if (result?.outcome === "not_run") {
    return { result: "unknown", ...about, reason: "they could not be set up on the base", output: result.output };
  }
  if (inline.length > 0) return unknownInline(inline);
  return { result: result ? "pass_without_change" : "none", ...about };
}

/** Old tests that cannot even start with the change, yet run on the base, have failed. */
export function judgeOldTests(
  findings: Findings | undefined,
  changes: readonly TestChange[],
  declared: readonly string[],
): OldTests {
  const inline = inlineFiles(changes, "deleted").filter((path) => !declared.includes(path));
  const { files = [], result, doubt } = findings ?? {};
  const about = { files: [...files] };
  if (doubt) return { result: "unknown", ...about, ...doubt };
  if (result && result.outcome !== "passed") return { result: "fail", ...about, output: result.output };
  if (inline.length > 0) return unknownInline(inline);
  return { result: result ? "pass" : declared.length > 0 ? "declared" : "untouched", ...about };
}

/** What `merge: proven` asks for. A declared change has not been tried, so it proves nothing. */
export function isProven({ newTests, oldTests, declared }: Proof): boolean {
  const keptTheBar = (oldTests.result === "untouched" || oldTests.result === "pass") && declared.length === 0;
  return newTests.result === "fail_without_change" && keptTheBar;
}

export function needsTestApproval(change: { proof?: Proof; approvedTests: readonly string[] }): boolean {
  return change.proof?.toApprove.some((digest) => !change.approvedTests.includes(digest)) ?? false;
}

function inlineFiles(changes: readonly TestChange[], how: "added" | "deleted"): string[] {
  return changes.flatMap(({ kind, status, path }) =>
    kind === "inline" && [how, "altered"].includes(status) ? path : [],
  );
}

function unknownInline(files: string[]): { result: "unknown"; files: string[]; reason: string } {
  return { result: "unknown", files, reason: "tests inside source files cannot be run apart from the code" };
}
