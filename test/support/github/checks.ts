import { type CheckRun, Refusal, type Status, type Suite, type WorkflowRun } from "./model.ts";
import type { Repository } from "./repository.ts";

const ACTIONS = "github-actions";

export const isFinished = ({ state }: { state: string }) => !["queued", "in_progress", "waiting"].includes(state);
export const hasPassed = ({ state }: CheckRun) => ["success", "neutral", "skipped"].includes(state);

const lastOfEach = (checks: CheckRun[], keyOf: (check: CheckRun) => string) => [
  ...new Map(checks.map((check) => [keyOf(check), check])).values(),
];

/** As `filter=latest`, which leaves out an older check run only if a newer one is in the same suite. */
export function latestCheckRuns(repo: Repository, commit: string) {
  const all = repo.checkRuns.filter((check) => check.commit === commit);
  return lastOfEach(all, ({ suite, name }) => `${suite.id} ${name}`).sort((one, other) => one.id - other.id);
}

export const checksIn = (repo: Repository, suite: Suite) =>
  latestCheckRuns(repo, suite.commit).filter((check) => check.suite === suite);

/** A workflow run shows the state of its suite. */
export function stateOfSuite(repo: Repository, suite: Suite): string {
  const run = repo.workflowRuns.find((one) => one.suite === suite);
  if (run?.state) return run.state;
  const checks = checksIn(repo, suite);
  const any = (...states: string[]) => checks.some(({ state }) => states.includes(state));
  if (checks.length === 0) return "queued";
  if (any("waiting")) return "waiting";
  const isLate = (name: string) => !checks.some((check) => check.name === name);
  if (!checks.every(isFinished) || run?.jobs.some(isLate)) return "in_progress";
  if (any("failure", "timed_out")) return "failure";
  return ["cancelled", "action_required", "stale", "success", "neutral"].find((state) => any(state)) ?? "skipped";
}

export function annotationsOf({ run, state, notStarted, stopped }: CheckRun) {
  const message =
    notStarted ?? stopped ?? (run && state === "failure" ? "Process completed with exit code 1." : undefined);
  return message === undefined ? [] : [{ path: ".github", annotation_level: "failure", title: "", message }];
}

export function latestStatuses(repo: Repository, commit: string) {
  return [...new Map(repo.statuses.filter((one) => one.commit === commit).map((one) => [one.context, one])).values()];
}

/** Every check that a pull request's page lists, and whether it has passed. A job that is not scheduled is not among them. */
export function results(repo: Repository, commit: string) {
  const keyOf = ({ suite, run, name }: CheckRun) => `${suite.app} ${run?.path} ${run?.event} ${name}`;
  return [
    ...lastOfEach(latestCheckRuns(repo, commit), keyOf).map((run) => ({ name: run.name, passed: hasPassed(run) })),
    ...latestStatuses(repo, commit).map((status) => ({ name: status.context, passed: status.state === "success" })),
  ];
}

export function setStatus(repo: Repository, commit: string, context: string, state: Status["state"]) {
  repo.statuses.push({ id: repo.site.nextId(), commit, context, state, created: repo.now() });
  repo.announce?.("status", "ci[bot]", { more: { sha: commit, context, state, branches: [] } });
}

function addSuite(repo: Repository, commit: string, app: string) {
  const suite = { id: repo.site.nextId(), commit, app, created: repo.now(), updated: repo.now() };
  repo.suites.push(suite);
  return suite;
}

/** The App's first suite on the commit. */
export const suiteOf = (repo: Repository, commit: string, app: string) =>
  repo.suites.find((suite) => suite.commit === commit && suite.app === app) ?? addSuite(repo, commit, app);

export function addWorkflowRun(repo: Repository, commit: string, given: Partial<WorkflowRun> = {}) {
  const { name = "CI" } = given;
  const run: WorkflowRun = {
    ...{ id: repo.site.nextId(), suite: addSuite(repo, commit, ACTIONS), name, attempt: 1, started: repo.now() },
    ...{ path: `.github/workflows/${name.toLowerCase()}.yml`, jobs: [] },
    event: commit === repo.branches.get("main") ? "push" : "pull_request",
    ...given,
  };
  repo.workflowRuns.push(run);
  return run;
}

/** With `app`, it is written through the Checks API, and is no job even if the App is `github-actions`. */
export type CheckDetails = Partial<Pick<CheckRun, "run" | "log" | "summary" | "notStarted" | "stopped">> & {
  app?: string;
};

/** Moves the unfinished check run of that name on, or else starts another. No pull request's `updated_at` changes. */
export function setCheckRun(
  repo: Repository,
  commit: string,
  name: string,
  state: CheckRun["state"],
  { app, ...details }: CheckDetails = {},
) {
  const usualRun = () =>
    repo.workflowRuns.findLast((one) => one.suite.commit === commit && one.name === "CI") ??
    addWorkflowRun(repo, commit);
  const run = app ? undefined : (details.run ?? usualRun());
  const suite = run?.suite ?? suiteOf(repo, commit, app ?? ACTIONS);
  const last = checksIn(repo, suite).find((other) => other.name === name);
  const check: CheckRun =
    last && !isFinished(last)
      ? last
      : {
          ...{ id: repo.site.nextId(), suite, run, commit, name, state },
          ...{ log: "", summary: null, attempt: run?.attempt ?? 1, started: repo.now() },
        };
  if (check !== last) repo.checkRuns.push(check);
  if (check.state === "waiting") check.started = repo.now();
  Object.assign(check, { state, ...details });
  suite.updated = repo.now();
  const pulls = repo.pulls().filter((issue) => issue.state === "open" && issue.pull.head === commit);
  const pull_requests = pulls.map(({ number }) => ({ number }));
  repo.announce?.("check_run", "github-actions[bot]", {
    action: isFinished(check) ? "completed" : "created",
    more: { check_run: { id: check.id, name, head_sha: commit, pull_requests } },
  });
  return check;
}

export const jobsOf = (repo: Repository, run: WorkflowRun) => checksIn(repo, run.suite).filter((job) => job.run);

/** A new attempt stays in its suite, and its jobs have new ids. GitHub refuses while the run is still going. */
export function rerun(repo: Repository, run: WorkflowRun, names: string[]) {
  const state = stateOfSuite(repo, run.suite);
  if (!isFinished({ state })) throw new Refusal(403, "This workflow is already running");
  if (names.length === 0 || state === "startup_failure") throw new Refusal(403, "This workflow run cannot be retried");
  Object.assign(run, { attempt: run.attempt + 1, started: repo.now(), state: undefined });
  for (const job of names.map((name) => setCheckRun(repo, run.suite.commit, name, "queued", { run }))) {
    repo.rerunHook?.(job);
  }
}
