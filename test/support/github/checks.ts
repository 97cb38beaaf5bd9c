import { type CheckRun, Refusal, type Status } from "./model.ts";
import type { Repository } from "./repository.ts";

export const isFinished = ({ state }: CheckRun) => state !== "queued" && state !== "in_progress";
export const hasPassed = ({ state }: CheckRun) => ["success", "neutral", "skipped"].includes(state);

export function latestCheckRuns(repo: Repository, commit: string) {
  return [...new Map(repo.checkRuns.filter((run) => run.commit === commit).map((run) => [run.name, run])).values()];
}

export function latestStatuses(repo: Repository, commit: string) {
  return [...new Map(repo.statuses.filter((one) => one.commit === commit).map((one) => [one.context, one])).values()];
}

/** Every check on the commit, of either kind, and whether it has passed. */
export function results(repo: Repository, commit: string) {
  return [
    ...latestCheckRuns(repo, commit).map((run) => ({ name: run.name, passed: hasPassed(run) })),
    ...latestStatuses(repo, commit).map((status) => ({ name: status.context, passed: status.state === "success" })),
  ];
}

export function setStatus(repo: Repository, commit: string, context: string, state: Status["state"]) {
  repo.statuses.push({ id: repo.site.nextId(), commit, context, state, created: repo.now() });
  repo.announce?.("status", "ci[bot]", { more: { sha: commit, context, state, branches: [] } });
}

export type CheckDetails = Partial<Pick<CheckRun, "app" | "log" | "summary">>;

/** Moves the unfinished check run of that name on, or else starts another. No pull request's `updated_at` changes. */
export function setCheckRun(
  repo: Repository,
  commit: string,
  name: string,
  state: CheckRun["state"],
  details: CheckDetails = {},
) {
  const others = latestCheckRuns(repo, commit);
  const last = others.find((other) => other.name === name);
  const run: CheckRun =
    last && !isFinished(last)
      ? last
      : {
          ...{ id: repo.site.nextId(), run: others[0]?.run ?? repo.site.nextId(), commit, name, state },
          ...{ app: "github-actions", log: "", summary: null, attempt: (last?.attempt ?? 0) + 1, started: repo.now() },
        };
  if (run !== last) repo.checkRuns.push(run);
  Object.assign(run, { state, ...details });
  const pulls = repo.pulls().filter((issue) => issue.state === "open" && issue.pull.head === commit);
  repo.announce?.("check_run", "github-actions[bot]", {
    action: isFinished(run) ? "completed" : "created",
    more: { check_run: { id: run.id, name, head_sha: commit, pull_requests: pulls.map(({ number }) => ({ number })) } },
  });
  return run;
}

export const jobsOf = (repo: Repository, run: number) =>
  repo.checkRuns.filter((job) => job.run === run && job.app === "github-actions");

/** A new attempt has a new id. GitHub refuses while any job of the workflow run is still going. */
export function rerun(repo: Repository, jobs: CheckRun[]) {
  const [first] = jobs;
  if (!first) throw new Refusal(403, "This workflow run cannot be retried");
  if (!jobsOf(repo, first.run).every(isFinished)) {
    throw new Refusal(403, "The workflow run containing this job is already running");
  }
  if (!latestCheckRuns(repo, first.commit).includes(first)) {
    throw new Refusal(403, "Only jobs from the current attempt can be re-run");
  }
  for (const job of jobs) {
    const attempt = setCheckRun(repo, job.commit, job.name, "queued");
    repo.rerunHook?.(attempt);
  }
}
