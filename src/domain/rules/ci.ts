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
  /** Another run looks like a repeat of it, but the credentials cannot tell whether both are of one workflow. */
  maybeRepeated?: boolean;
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
  /** The forge says that this was for want of a runner. */
  noRunner?: boolean;
  /** When the jobs that it needs had ended. */
  scheduledAt?: number;
  endedAt?: number;
}

export interface CiFacts {
  runs: readonly WorkflowRun[];
  reports: readonly CheckReport[];
  /** The paths of the workflows that run HydraFlow itself. */
  ownWorkflows: readonly string[];
  /** The names of checks that count whatever started them. */
  required?: readonly string[];
}

/** A job that only reads the results of others takes seconds. */
const SUMMING_UP_MS = 60_000;

/** What these start lands on whatever commit is the branch's tip, and is not about it. An unknown event counts. */
const OTHER_EVENTS = [
  ...["schedule", "repository_dispatch", "workflow_run", "check_run", "check_suite", "status", "page_build"],
  ...["issues", "issue_comment", "discussion", "discussion_comment", "label", "milestone", "gollum"],
  ...["create", "delete", "release", "registry_package", "fork", "watch", "public", "branch_protection_rule"],
];

/** `dynamic` is the event of GitHub's own workflows, such as Dependabot and Pages. Only code scanning checks a commit. */
export function isCi({ path, event }: WorkflowRun): boolean {
  return !OTHER_EVENTS.includes(event) && (event !== "dynamic" || path.includes("codeql"));
}

/** The newest result of each check, and a check for each workflow run that says more than its jobs do. */
export function currentChecks({ runs, reports: reported, ownWorkflows, required = [] }: CiFacts): Check[] {
  const reports = reported.map((report) => unlessSummingUp(report, reported));
  const known = new Set(runs.map(({ id }) => id));
  const standalone = reports.filter(({ run }) => run === undefined || !known.has(run));
  const others = runs.filter(({ path }) => !ownWorkflows.includes(path));
  const checksOf = (some: readonly WorkflowRun[]): Check[] =>
    groupNewestFirst(some, ({ path }) => [path]).flatMap((ofWorkflow) =>
      groupNewestFirst(ofWorkflow, ({ event }) => [event]).flatMap((repeats) =>
        checksOfRuns(repeats, ofWorkflow, reports),
      ),
    );
  return [
    ...checksOf(others.filter(isCi)),
    ...checksOf(others.filter((run) => !isCi(run))).filter(({ name, isRun }) => !isRun && required.includes(name)),
    ...groupNewestFirst(standalone, ({ source, name }) => [source, name])
      .flatMap(newestResult)
      .map((report) => toCheck(report, afterSkips(standingOf(report, []), report, standalone))),
  ];
}

/** A job that sums up others fails when they have no result, and then has none itself. The API does not show `needs`. */
function unlessSummingUp(job: CheckReport, reports: readonly CheckReport[]): CheckReport {
  const { run, order, startedAt = 0, scheduledAt = startedAt, endedAt = Infinity } = job;
  if (job.result !== "failed" || job.neverRan || !run || endedAt - startedAt >= SUMMING_UP_MS) return job;
  const cause = reports.find(
    (other) =>
      other.run === run &&
      (other.neverRan || other.result === "cancelled") &&
      other.order < order &&
      (other.endedAt ?? Infinity) <= scheduledAt,
  );
  if (!cause) return job;
  return { ...job, result: cause.result, neverRan: cause.neverRan, noRunner: cause.noRunner, reason: cause.reason };
}

/** `runs` are those of one workflow and event, newest first. `ofWorkflow` has its runs under every event. */
function checksOfRuns(
  runs: readonly WorkflowRun[],
  ofWorkflow: readonly WorkflowRun[],
  reports: readonly CheckReport[],
): Check[] {
  const jobsOf = (run: WorkflowRun): CheckReport[] => reports.filter((report) => report.run === run.id);
  // Runs that share a concurrency group cancel each other, and the one that is left speaks for both.
  const isReplacedJob = (job: CheckReport): boolean =>
    job.result === "cancelled" &&
    ofWorkflow
      .filter(({ id }) => id !== job.run)
      .some((twin) => isUnfinished(twin) || jobsOf(twin).some((other) => hasResult(other) && isSameJob(job, other)));
  const isReplacedRun = ({ result }: WorkflowRun): boolean => result === "cancelled" && ofWorkflow.some(hasResult);

  const kept = runs.flatMap(jobsOf).filter((job) => !isReplacedJob(job));
  const current = groupNewestFirst(kept, ({ name }) => [name]).flatMap(newestResult);
  const decisive = runs.find((run) => run.result !== "skipped" && !isReplacedRun(run));

  return runs.flatMap((run, index) => {
    const jobs = jobsOf(run);
    const shown = jobs.filter((job) => current.includes(job));
    const checks = shown.map((job) => {
      // A newer run may yet get to this job.
      const isOutdated = !isGreen(job) && runs.slice(0, index).some(isUnfinished);
      const standing = isOutdated ? PENDING : afterSkips(standingOf(job, jobs), job, runs.flatMap(jobsOf));
      return toCheck(job, run.maybeRepeated && !isGreen(job) ? MAYBE_REPEATED : standing, run);
    });
    const mayAdd = (isUnfinished(run) || run === decisive) && !shown.some(isUnfinished);
    const own = mayAdd ? standingOfRun(run, jobs) : undefined;
    if (!own) return checks;
    // Between two jobs, the wait for the next has only just begun.
    const startedAt = Math.max(0, ...jobs.map(({ endedAt = 0 }) => endedAt));
    return [
      ...checks,
      { ...toCheck({ ...run, startedAt }, run.maybeRepeated ? MAYBE_REPEATED : own, run), isRun: true },
    ];
  });
}

/** The one of these results, newest first, that counts. A job that was skipped later keeps the result that it had. */
function newestResult(reports: readonly CheckReport[]): CheckReport[] {
  const newest = reports.find(({ isJob, result }) => !isJob || result !== "skipped") ?? reports[0];
  return newest ? [newest] : [];
}

/** A matrix or a called workflow that is cancelled before it starts has another name than the jobs that it becomes. */
function isSameJob(cancelled: CheckReport, { name }: CheckReport): boolean {
  const stem = cancelled.name.replace(/[ (]*\$\{\{.*/s, "");
  if (stem !== cancelled.name) return name.startsWith(stem);
  return name === stem || name.startsWith(`${stem} (`) || name.startsWith(`${stem} / `);
}

type Standing = Pick<Check, "state" | "obstacle" | "reason">;
const PENDING: Standing = { state: "pending" };
const heldBy = (obstacle: Obstacle): Standing => ({ state: "pending", obstacle });

const SKIPPED_LATER: Standing = {
  ...heldBy("doubt"),
  reason: "It failed, and a newer run that passed has skipped it.",
};
const MAYBE_REPEATED: Standing = {
  ...heldBy("doubt"),
  reason: "It did not pass. Another run may have replaced it, which only the permission Actions: read would show.",
};

const STANDINGS: Readonly<Record<CiResult, Standing>> = {
  running: PENDING,
  stale: PENDING,
  waiting: heldBy("approval"),
  action_required: heldBy("approval"),
  startup_failure: heldBy("broken_workflow"),
  cancelled: heldBy("not_started"),
  failed: { state: "failed" },
  skipped: { state: "skipped" },
  passed: { state: "passed" },
};

function standingOf(report: CheckReport, siblings: readonly CheckReport[]): Standing {
  // One job's failure cancels the rest of its matrix, whether they have started or not.
  const failedFast = report.result === "cancelled" && siblings.some((job) => job.result === "failed" && !job.neverRan);
  if (failedFast) return STANDINGS.failed;
  return report.neverRan ? heldBy(report.noRunner ? "no_runner" : "not_started") : STANDINGS[report.result];
}

/** A green run may skip a job because all is well, as with `if: failure()`, or because its event needs no tests. */
function afterSkips(standing: Standing, job: CheckReport, reports: readonly CheckReport[]): Standing {
  if (standing.state !== "failed") return standing;
  const newerRuns = reports
    .filter(({ source, name, order }) => source === job.source && name === job.name && order > job.order)
    .filter(({ result, run }) => result === "skipped" && run !== undefined)
    .map((skip) => reports.filter(({ run }) => run === skip.run));
  if (newerRuns.flat().some(isUnfinished)) return PENDING;
  return newerRuns.some((jobs) => jobs.every(isGreen) && jobs.some(hasResult)) ? SKIPPED_LATER : standing;
}

/** Undefined where its jobs say it all. A job that is not scheduled yet shows only in its run being unfinished. */
function standingOfRun(run: WorkflowRun, jobs: readonly CheckReport[]): Standing | undefined {
  if (isGreen(run)) return undefined;
  if (run.result !== "failed" && run.result !== "cancelled") return STANDINGS[run.result];
  if (jobs.some((job) => job.result === "failed" || job.result === "cancelled")) return undefined;
  return heldBy(run.result === "failed" ? "broken_workflow" : "not_started");
}

function isGreen({ result }: Reported): boolean {
  return result === "passed" || result === "skipped";
}

function hasResult({ result }: Reported): boolean {
  return result !== "cancelled" && result !== "skipped";
}

function isUnfinished({ result }: Reported): boolean {
  return result === "running" || result === "waiting";
}

function toCheck({ id, name, url, reason, startedAt }: Reported, standing: Standing, run?: WorkflowRun): Check {
  const workflow = run && { name: run.name, path: run.path };
  // Starting a run again gives it a new time, whatever its jobs say.
  const latestStart = Math.max(startedAt ?? 0, run?.startedAt ?? 0) || undefined;
  return { id, name, reason, ...standing, url, workflow, startedAt: latestStart };
}

function groupNewestFirst<T extends Reported>(items: readonly T[], keyOf: (item: T) => readonly string[]): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items.toSorted((one, other) => other.order - one.order)) {
    const key = JSON.stringify(keyOf(item));
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  return [...groups.values()];
}
