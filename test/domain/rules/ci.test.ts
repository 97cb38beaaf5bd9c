import { expect, test } from "vitest";
import { type CheckReport, type CiResult, currentChecks, type WorkflowRun } from "../../../src/domain/rules/ci.ts";
import { type CheckFacts, judgeChecks } from "../../../src/domain/rules/merge-readiness.ts";
import { resultsOf } from "../../../src/domain/rules/red-base.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";

const GRACE = 120_000;
const TIMEOUT = 7_200_000;

/**
 * Runs are written oldest first, as `workflow[@event] result: job=result, …`, and joined by `|`. A `!` marks a job that
 * ran no step, `$` one that got no runner, `>` one that began after those before it and took seconds, and `>>` one that
 * then took minutes. A `?` marks a run that may have been repeated. The workflow `app` stands for another App's check runs.
 */
function checksOf(text: string, required: readonly string[] = []) {
  const runs: WorkflowRun[] = [];
  const reports: CheckReport[] = [];
  for (const [order, part] of text.split(" | ").entries()) {
    const [, name, event = "pull_request", result, guess, jobs = ""] =
      /^([^@ ]+)(?:@(\w+))? (\w+)(\?)?(?:: (.*))?$/.exec(part) ?? [];
    const id = `run ${order}`;
    const isJob = name !== "app";
    if (isJob)
      runs.push({ id, order, name, path: `${name}.yml`, event, result: result as CiResult, maybeRepeated: !!guess });
    for (const [, job, outcome, mark = ""] of jobs.matchAll(/ ?([^=,]+)=(\w+)([!$>]+)?/g)) {
      reports.push({
        ...{ id: `${job} ${order}`, order: reports.length, name: job, source: name, result: outcome as CiResult },
        ...(isJob && { run: id, isJob, neverRan: /[!$]/.test(mark), noRunner: mark === "$" }),
        ...{ startedAt: mark.includes(">") ? 1 : 0, endedAt: mark === ">>" ? GRACE : 1 },
      });
    }
  }
  return currentChecks({ runs, reports, ownWorkflows: ["own.yml"], required });
}

function verdictOn(text: string, facts: Partial<CheckFacts> = {}) {
  const settings = settingsSchema.parse({ ignore_checks: ["noisy", "Preview", "Docs.yml"] });
  const all = { checks: checksOf(text, facts.required), required: [], rerunning: [], since: 0, now: GRACE, ...facts };
  const verdict = judgeChecks(all, settings);
  const names = "checks" in verdict ? verdict.checks.map(({ name }) => name) : "names" in verdict ? verdict.names : [];
  return ["obstacle" in verdict ? verdict.obstacle : verdict.kind, ...names].join(" ");
}

test.each([
  ["a late job holds", "CI running: lint=passed", "pending CI"],
  ["a run with no job yet holds", "CI passed: a=passed | E2E running", "pending E2E"],
  ["a stale run is pending", "CI stale", "pending CI"],
  ["a stale check is pending", "app passed: scan=stale", "pending scan"],
  ["a stale run that was repeated is over", "CI stale: a=stale | CI passed: a=passed", "passed"],
  ["a later pass counts", "CI failed: a=failed | CI passed: a=passed", "passed"],
  ["a later failure counts", "CI passed: a=passed | CI failed: a=failed", "failed a"],
  ["two workflows both count", "CI failed: a=failed | E2E passed: a=passed", "failed a"],
  ["two events both count", "CI@push failed: a=failed | CI passed: a=passed", "failed a"],
  ["an App and a job both count", "app failed: a=failed | CI passed: a=passed", "failed a"],
  [
    "a failure that a green run skipped is in doubt",
    "CI failed: a=failed | CI passed: a=skipped, b=passed",
    "doubtful a",
  ],
  ["a run that ran nothing hides no failure", "CI failed: a=failed | CI skipped: a=skipped, b=skipped", "failed a"],
  ["nor does a run that failed", "CI failed: a=failed | CI failed: a=skipped, b=failed", "failed b a"],
  ["a guessed repeat clears no failure", "One failed?: a=failed | Two passed: a=passed", "doubtful a"],
  ["nor a cancelled run", "One cancelled? | Two passed: a=passed", "doubtful One"],
  ["a doubt waits for the other checks", "One failed?: a=failed | Two running: a=passed", "pending Two"],
  ["a doubt hides no failure", "One failed?: a=failed | Two failed: b=failed", "failed b"],
  ["a cancelled twin is over", "CI@push cancelled: a=cancelled | CI passed: a=passed", "passed"],
  ["so is one with no job", "CI passed: a=passed | CI@push cancelled", "passed"],
  ["and the job that sums it up", "CI@push failed: a=cancelled, z=failed> | CI passed: a=passed, z=passed", "passed"],
  ["a cancelled twin waits for the other", "CI@push cancelled: a=cancelled | CI running", "pending CI"],
  ["a twin's skip is no result", "CI@push cancelled: a=cancelled | CI passed: a=skipped, b=passed", "not_started a"],
  ["two cancelled twins have no result", "CI@push cancelled | CI cancelled", "not_started CI CI"],
  ["another workflow is no twin", "CI cancelled: a=cancelled | E2E passed: a=passed", "not_started a"],
  ["a cancelled run hides no failure", "CI failed: a=failed | CI cancelled: a=cancelled", "failed a"],
  ["nor an unfinished run", "CI running: a=running | CI cancelled: a=passed, b=cancelled", "pending CI"],
  ["a skip hides no pass", "CI passed: a=passed | CI skipped: a=skipped", "passed"],
  ["a skipped run hides no cancelled one", "CI cancelled | CI skipped: a=skipped", "not_started CI"],
  ["a skipped run hides no unfinished one", "CI running: a=passed | CI skipped: a=skipped", "pending CI"],
  ["an App may take its failure back", "app failed: a=failed | app passed: a=skipped, b=passed", "passed"],
  ["a failure waits for a newer run", "CI failed: a=failed | CI running", "pending CI a"],
  ["a pass waits for a newer run", "CI passed: a=passed | CI running", "pending CI"],
  ["a cancelled run that was repeated is over", "CI cancelled | CI passed: a=passed", "passed"],
  ["so is its matrix", "CI cancelled: a=cancelled! | CI passed: a (20)=passed", "passed"],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: GitHub shows the job's name so.
  ["and its matrix with a name", "CI cancelled: on ${{ matrix.os }}=cancelled! | CI passed: on mac=passed", "passed"],
  ["a run cancelled between jobs is not green", "CI cancelled: lint=passed", "not_started CI"],
  ["a run that failed with no failing job is not green", "CI failed: lint=passed", "broken_workflow CI"],
  ["a startup failure is not green", "E2E passed: a=passed | CI startup_failure", "broken_workflow CI"],
  ["a job that never started is no failure", "CI failed: a=failed!", "not_started a"],
  ["nor is the job that sums it up", "CI failed: a=failed$, all=failed>", "no_runner a all"],
  ["a failure beside it counts", "CI failed: a=failed!, b=failed", "failed b"],
  ["so does a later job that really worked", "CI failed: a=failed!, b=failed>>", "failed b"],
  ["and one of another workflow", "CI failed: a=failed$ | E2E failed: b=failed>", "failed b"],
  ["a job that no runner took is no failure", "CI cancelled: a=cancelled$", "no_runner a"],
  ["nor is one that was cancelled as it ran", "CI cancelled: a=cancelled", "not_started a"],
  ["a matrix that failed fast is a failure", "CI failed: a=failed, b=cancelled!", "failed a b"],
  ["a run that awaits approval needs a person", "CI action_required", "approval CI"],
  ["so does a deployment", "CI waiting: a=passed, deploy=waiting", "approval deploy"],
  ["so does an App that asks for one", "app passed: cla=action_required", "approval cla"],
  ["a failure is mended before anyone is asked to approve", "CI waiting: a=failed, deploy=waiting", "failed a"],
  ["our own workflow holds nothing", "CI passed: a=passed | own running | own failed: b=failed", "passed"],
  ["our own workflow checks nothing", "own passed: b=passed", "unchecked"],
  ["a schedule is no CI", "CI@schedule failed: a=failed | Stale@issues running", "unchecked"],
  ["Dependabot is no CI, but code scanning is", "dependabot@dynamic failed | codeql@dynamic running", "pending codeql"],
  ["a run started by hand is CI", "CI@workflow_dispatch passed: a=passed", "passed"],
  ["an ignored job does not fail its run", "CI failed: a=passed, noisy=failed", "passed"],
  ["an ignored job is not waited for", "CI running: lint=passed, noisy=running", "passed"],
  ["nor is an ignored deployment", "CI waiting: a=passed, noisy=waiting", "passed"],
  ["a workflow is ignored by path", "CI passed: a=passed | Docs running: b=failed", "passed"],
  ["a workflow's name ignores no job", "Preview failed: b=failed", "failed b"],
  ["nor the run", "CI passed: a=passed | Preview running", "pending Preview"],
])("%s", (_behaviour, text, verdict) => {
  expect(verdictOn(text)).toBe(verdict);
});

test("an unfinished workflow holds beside green required checks, until the time is up", () => {
  const required = ["lint"];
  expect(verdictOn("CI running: lint=passed", { required })).toBe("pending CI");
  expect(verdictOn("CI running: lint=passed", { required, now: TIMEOUT + 1 })).toBe("overdue CI");
});

test("a required job counts in an ignored workflow", () => {
  expect(verdictOn("Docs failed: a=failed", { required: ["a"] })).toBe("failed a");
});

test("a required job counts whatever started it, except in our own workflow", () => {
  const required = ["a"];
  expect(verdictOn("Name@create failed: a=passed, b=failed", { required })).toBe("passed");
  expect(verdictOn("Name@create failed: a=failed", { required })).toBe("failed a");
  expect(verdictOn("own passed: a=passed", { required })).toBe("pending a");
});

test.each([
  ["test", "CI running: noisy=running", "pending test (after noisy)"],
  ["test", "CI running: test-lint=passed, noisy=running", "pending test (after noisy)"],
  ["test", "CI waiting: noisy=waiting", "approval test (after noisy)"],
  ["test", "CI running: test (20)=passed, noisy=running", "passed"],
  // biome-ignore lint/suspicious/noTemplateCurlyInString: a workflow's file names the job so.
  ["Node ${{ matrix.node }}", "CI running: Node 20=passed, noisy=running", "passed"],
  ["Preview", "CI running: a=passed, noisy=running", "passed"],
])("with the late job %s and %s, an ignored job gives: %s", (job, text, verdict) => {
  expect(verdictOn(text, { lateJobs: new Map([["CI.yml", [job]]]) })).toBe(verdict);
});

test("a passed check that is posted again does not put off the time limit", () => {
  const checks = [{ id: "1", name: "summary", state: "passed", startedAt: TIMEOUT }] as const;
  expect(verdictOn("CI passed", { checks, required: ["build"], now: TIMEOUT })).toBe("overdue build");
});

test("a job that did not start is pending while its next try has yet to show", () => {
  expect(verdictOn("CI failed: a=failed!", { rerunning: ["a 0"] })).toBe("pending a");
});

test.each([
  ["the same workflow's result", "CI passed: test=passed | E2E failed: test=failed", ["passed"]],
  ["another workflow's, where its own does not run", "Main@push failed: test=failed", ["failed"]],
  ["pending for a late job", "CI@push running: lint=passed", ["pending"]],
  ["nothing for a job that never started", "CI@push failed: test=failed!", []],
  ["nothing for a nightly run", "CI@schedule failed: test=failed", []],
])("a commit of the base gives %s", (_what, base, states) => {
  const [job] = checksOf("CI failed: test=failed");
  expect(resultsOf(job, checksOf(base)).map(({ state }) => state)).toEqual(states);
});
