import type { Check, Obstacle } from "../pull-request.ts";

// From all that a forge reports of a commit to the checks that count. `judgeChecks` then gives the verdict on those.

export type CiResult =
  | "running"
  /** Unfinished until a person approves a deployment. */
  | "waiting"
  /** Ended with no result, as it was unfinished for too long. */
  | "stale"
  | "action_required"
  | "startup_failure"
  | "cancelled"
  | "failed"
  | "skipped"
  | "passed";

interface Reported extends Pick<Check, "id" | "name" | "url" | "reason" | "startedAt"> {
  /** Higher is newer. */
  order: number;
  result: CiResult;
}

export interface WorkflowRun extends Reported {
  /** With the event, it tells which runs repeat each other. */
  path: string;
  event: string;
}

/** A job, another App's check run or a commit status. */
export interface CheckReport extends Reported {
  /** Who reports it. Two that use the same name both count. */
  source: string;
  /** The id of its workflow run, where that is known. */
  run?: string;
  /** A workflow's job, which a later event may skip without having looked at the code. */
  isJob?: boolean;
  /** It ended without running a step, or the forge stopped it for a reason that is not in the code. */
  neverRan?: boolean;
}

export interface CiFacts {
  runs: readonly WorkflowRun[];
  reports: readonly CheckReport[];
  /** The paths of the workflows that run HydraFlow itself. */
  ownWorkflows: readonly string[];
}

/** What these start lands on whatever commit is the branch's tip, and is not about it. An unknown event counts. */
const OTHER_EVENTS = [
  ...["schedule", "repository_dispatch", "workflow_run", "check_run", "check_suite", "status", "page_build"],
  ...["issues", "issue_comment", "discussion", "discussion_comment", "label", "milestone", "gollum"],
  ...["create", "delete", "release", "registry_package", "fork", "watch", "public", "branch_protection_rule"],
];

/** `dynamic` is the event of GitHub's own workflows, such as Dependabot and Pages. Only code scanning checks a commit. */
export function isCi({ path, event }: WorkflowRun, ownWorkflows: readonly string[]): boolean {
  if (ownWorkflows.includes(path) || OTHER_EVENTS.includes(event)) return false;
  return event !== "dynamic" || path.includes("codeql");
}

/** The newest result of each check, and a check for each workflow run that says more than its jobs do. */
export function currentChecks({ runs, reports, ownWorkflows }: CiFacts): Check[] {
  const known = new Set(runs.map(({ id }) => id));
  const standalone = reports.filter(({ run }) => run === undefined || !known.has(run));
  const workflows = groupNewestFirst(
    runs.filter((run) => isCi(run, ownWorkflows)),
    ({ path, event }) => [path, event],
  );
  return [
    ...workflows.flatMap((repeats) => checksOfWorkflow(repeats, reports)),
    ...groupNewestFirst(standalone, ({ source, name }) => [source, name])
      .flatMap(newestResult)
      .map((report) => toCheck(report, standingOf(report, []))),
  ];
}

/** `runs` are those of one workflow and event, newest first. */
function checksOfWorkflow(runs: readonly WorkflowRun[], reports: readonly CheckReport[]): Check[] {
  const jobsOf = (run: WorkflowRun): CheckReport[] => reports.filter((report) => report.run === run.id);
  const current = groupNewestFirst(runs.flatMap(jobsOf), ({ name }) => [name]).flatMap(newestResult);
  const decisive = runs.find(({ result }) => result !== "skipped");

  return runs.flatMap((run, index) => {
    const jobs = jobsOf(run);
    const newer = runs.slice(0, index);
    const checks = jobs
      .filter((job) => current.includes(job) && !wasExpanded(job, newer.flatMap(jobsOf)))
      .map((job) => {
        // A newer run may yet get to this job.
        const isOutdated = !["passed", "skipped"].includes(job.result) && newer.some(isUnfinished);
        return toCheck(job, isOutdated ? PENDING : standingOf(job, jobs), run);
      });
    const own = isUnfinished(run) || run === decisive ? standingOfRun(run, jobs) : undefined;
    return own ? [...checks, toCheck(run, own, run)] : checks;
  });
}

/** The one of these results, newest first, that counts. A job that was skipped later keeps the result that it had. */
function newestResult(reports: readonly CheckReport[]): CheckReport[] {
  const newest = reports.find(({ isJob, result }) => !isJob || result !== "skipped") ?? reports[0];
  return newest ? [newest] : [];
}

/** A matrix or a called workflow that is cancelled before it starts has another name than the jobs that it becomes. */
function wasExpanded(job: CheckReport, newerJobs: readonly CheckReport[]): boolean {
  const stem = job.name.replace(/[ (]*\$\{\{.*/s, "");
  const isExpansion = ({ name }: CheckReport): boolean =>
    stem === job.name ? name.startsWith(`${stem} (`) || name.startsWith(`${stem} / `) : name.startsWith(stem);
  return job.result === "cancelled" && newerJobs.some((other) => other.result !== "skipped" && isExpansion(other));
}

type Standing = Pick<Check, "state" | "obstacle">;
const PENDING: Standing = { state: "pending" };
const heldBy = (obstacle: Obstacle): Standing => ({ state: "pending", obstacle });

const STANDINGS: Readonly<Record<CiResult, Standing>> = {
  running: PENDING,
  stale: PENDING,
  waiting: heldBy("approval"),
  action_required: heldBy("approval"),
  startup_failure: heldBy("broken_workflow"),
  cancelled: { state: "failed" },
  failed: { state: "failed" },
  skipped: { state: "skipped" },
  passed: { state: "passed" },
};

function standingOf(report: CheckReport, siblings: readonly CheckReport[]): Standing {
  // One job's failure cancels the rest of its matrix, whether they have started or not.
  const failedFast = report.result === "cancelled" && siblings.some((job) => job.result === "failed" && !job.neverRan);
  return report.neverRan && !failedFast ? heldBy("not_started") : STANDINGS[report.result];
}

/** Undefined where its jobs say it all. A job that is not scheduled yet shows only in its run being unfinished. */
function standingOfRun({ result }: WorkflowRun, jobs: readonly CheckReport[]): Standing | undefined {
  if (result === "passed" || result === "skipped" || jobs.some(isUnfinished)) return undefined;
  if (result !== "failed" && result !== "cancelled") return STANDINGS[result];
  if (jobs.some((job) => job.result === "failed" || job.result === "cancelled")) return undefined;
  return heldBy(result === "failed" ? "broken_workflow" : "not_started");
}

function isUnfinished({ result }: Reported): boolean {
  return result === "running" || result === "waiting";
}

function toCheck({ id, name, url, reason, startedAt }: Reported, standing: Standing, run?: WorkflowRun): Check {
  const workflow = run && { name: run.name, path: run.path };
  // Starting a run again gives it a new time, whatever its jobs say.
  const latestStart = Math.max(startedAt ?? 0, run?.startedAt ?? 0) || undefined;
  return { id, name, ...standing, url, reason, workflow, startedAt: latestStart };
}

function groupNewestFirst<T extends Reported>(items: readonly T[], keyOf: (item: T) => readonly string[]): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items.toSorted((one, other) => other.order - one.order)) {
    const key = JSON.stringify(keyOf(item));
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  return [...groups.values()];
}
