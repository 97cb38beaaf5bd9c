import { ACTIONS_WORKFLOW } from "../../domain/forges.ts";
import { type CheckReport, type CiFacts, type CiResult, isCi, type WorkflowRun } from "../../domain/rules/ci.ts";
import { hasNoActions, listIfPermitted, refuseWithoutAccess } from "./ci-access.ts";
import * as schemas from "./ci-schemas.ts";
import { ACTIONS_APP, type CheckRun, type Job, type Run, resultOf, type Status } from "./ci-schemas.ts";
import type { Client } from "./client.ts";
import { runsOfSuites } from "./suite-runs.ts";

// What GitHub reports of a commit's CI, through whichever of the Checks and Actions APIs the token may call.

const STATUS_RESULTS: Readonly<Record<string, CiResult>> = { success: "passed", pending: "running" };
const NO_RUNNER = /job was not (started|acquired)/i;
/** GitHub reports a job that ran out of time as cancelled. */
const TIMED_OUT = /exceeded the maximum execution time of/i;
const NO_REASON = "This token cannot read GitHub's reason, which is on the run's page";

type Reports = Pick<CiFacts, "runs" | "reports">;

export async function readCi(
  client: Client,
  commit: string,
  required: readonly string[],
): Promise<CiFacts & { seesApps: boolean }> {
  const ownWorkflows = ownWorkflowsOf(client);
  const onCommit = `${client.root}/commits/${commit}`;
  // Runs are read before their jobs, so that a run which says that it has finished has all of them.
  const runs = await listIfPermitted(client, "actions", `${client.root}/actions/runs?head_sha=${commit}`, schemas.runs);
  const suites = runs ? [] : await listIfPermitted(client, "checks", `${onCommit}/check-suites`, schemas.suites);
  const [checkRuns, statuses] = await Promise.all([
    listIfPermitted(client, "checks", `${onCommit}/check-runs?filter=latest`, schemas.checkRuns),
    readStatuses(client, commit),
  ]);

  let found: Reports;
  if (runs) found = await throughActions(client, runs, checkRuns, { ownWorkflows, required });
  else if (suites && checkRuns) found = await throughChecks(client, suites, checkRuns);
  else if (hasNoActions(client)) found = { runs: [], reports: (checkRuns ?? []).map(reportOfCheckRun) };
  else refuseWithoutAccess(client);
  const reports = [...found.reports, ...statuses.map((status) => reportOfStatus(commit, status))];
  return { runs: found.runs, reports, ownWorkflows, required, seesApps: checkRuns !== undefined };
}

export function readStatuses(client: Client, commit: string): Promise<Status[]> {
  return client.list(`${client.root}/commits/${commit}/status`, schemas.statuses);
}

/** Inside GitHub Actions, the variable is `owner/name/path@ref`. */
function ownWorkflowsOf({ options: { env, repo } }: Client): string[] {
  const [, ownRepo, path] = /^([^/]+\/[^/]+)\/(.+?\.ya?ml)@/.exec(env.GITHUB_WORKFLOW_REF ?? "") ?? [];
  return path && ownRepo?.toLowerCase() === repo.toLowerCase() ? [ACTIONS_WORKFLOW, path] : [ACTIONS_WORKFLOW];
}

async function throughActions(
  client: Client,
  listed: readonly Run[],
  checkRuns: readonly CheckRun[] | undefined,
  { ownWorkflows, required }: Required<Pick<CiFacts, "ownWorkflows" | "required">>,
): Promise<Reports> {
  const isIn = (run: Run, check: CheckRun): boolean => isJob(check) && check.check_suite?.id === run.check_suite_id;
  const runs: WorkflowRun[] = [];
  const reports = (checkRuns ?? []).filter((check) => !listed.some((run) => isIn(run, check))).map(reportOfCheckRun);
  for (const raw of listed) {
    const run = toWorkflowRun(raw);
    const checks = checkRuns?.filter((check) => isIn(raw, check));
    const mayBeRequired = checks?.some(({ name }) => required.includes(name)) ?? required.length > 0;
    if (ownWorkflows.includes(run.path) || !(isCi(run) || mayBeRequired)) continue;
    const jobs = await readJobs(client, raw, checks);
    // A job also waits for an environment's timer, which needs nobody.
    const waiting = [run, ...jobs].some(({ result }) => result === "waiting") && (await whyWaiting(client, raw));
    const explain = <T extends WorkflowRun | CheckReport>(one: T): T =>
      one.result === "waiting" ? { ...one, ...waiting } : one;
    runs.push(explain(run));
    reports.push(...jobs.map((job) => explain({ ...job, run: run.id })));
  }
  return { runs, reports };
}

/** The run's check runs are enough until one has failed: only its job says whether it ran a step. */
async function readJobs(client: Client, run: Run, checks: readonly CheckRun[] | undefined): Promise<CheckReport[]> {
  if (checks && !checks.some(hasFailed)) return checks.map(reportOfJob);
  const jobs = await client.list(`${client.root}/actions/runs/${run.id}/jobs?filter=latest`, schemas.jobs);
  const unstarted = jobs.filter((job) => hasFailed(job) && job.steps?.length === 0);
  // The jobs of one run are turned away for one reason, so it is read once.
  const [first] = unstarted;
  const why = first && checks ? await readAnnotations(client, first.id) : { reason: NO_REASON };
  // A failure explains the jobs that were cancelled beside it, of which a matrix can have many.
  const isExplained = jobs.some((job) => resultOf(job) === "failed" && !unstarted.includes(job));
  const reports: CheckReport[] = [];
  for (const job of jobs) {
    const report = reportOfJob(job);
    const mayHaveTimedOut = checks && report.result === "cancelled" && !isExplained;
    if (unstarted.includes(job)) reports.push({ ...report, ...why, neverRan: true });
    else reports.push({ ...report, ...(mayHaveTimedOut && (await readAnnotations(client, job.id))) });
  }
  return reports;
}

async function whyWaiting(client: Client, run: Run): Promise<Pick<WorkflowRun, "result" | "reason">> {
  const path = `${client.root}/actions/runs/${run.id}/pending_deployments`;
  const awaited = (await client.get(path, schemas.pendingDeployments)).filter(({ reviewers }) => reviewers.length > 0);
  if (awaited.length === 0) return { result: "running" };
  const names = awaited.map(({ environment }) => environment.name).join(", ");
  return { result: "waiting", reason: `The deployment to ${names} awaits a review` };
}

async function throughChecks(
  client: Client,
  suites: readonly schemas.Suite[],
  checkRuns: readonly CheckRun[],
): Promise<Reports> {
  const reports: CheckReport[] = [];
  for (const check of checkRuns) {
    const hasReason = isJob(check) && hasFailed(check) && Boolean(check.output?.annotations_count);
    reports.push({
      ...reportOfCheckRun(check),
      ...(isJob(check) && { run: `suite:${check.check_suite?.id}` }),
      ...(hasReason && (await readAnnotations(client, check.id))),
    });
  }
  return { runs: runsOfSuites(suites, reports), reports };
}

/** What a job's annotations say of why it did not pass. */
async function readAnnotations(client: Client, id: number): Promise<Partial<CheckReport>> {
  const all = await client.get(`${client.root}/check-runs/${id}/annotations`, schemas.annotations);
  const messages = all.filter(({ annotation_level }) => annotation_level === "failure").map(({ message }) => message);
  const timedOut = messages.find((message) => TIMED_OUT.test(message));
  if (timedOut) return { result: "failed", reason: timedOut };
  const noRunner = messages.find((message) => NO_RUNNER.test(message));
  return noRunner ? { neverRan: true, noRunner: true, reason: noRunner } : { reason: messages[0] };
}

/** A check run that a workflow writes through the API is put in any suite of Actions, even HydraFlow's. It is no job of that. */
function isJob({ app, html_url }: CheckRun): boolean {
  return app?.slug === ACTIONS_APP && html_url.includes("/actions/runs/");
}

function hasFailed(check: Job | CheckRun): boolean {
  return ["failed", "cancelled"].includes(resultOf(check));
}

function toWorkflowRun(run: Run): WorkflowRun {
  // The path of a workflow that a ruleset requires can end with its ref.
  const path = run.path.replace(/(?<=\.ya?ml)@.*/, "");
  return {
    ...{ id: `workflow:${run.id}:${run.run_attempt}`, order: run.id, name: run.name || path, path, event: run.event },
    ...{ result: resultOf(run), url: run.html_url || undefined, startedAt: run.run_started_at },
  };
}

function reportOfJob(job: Job): CheckReport {
  return {
    ...{ id: `job:${job.id}`, order: job.id, name: job.name, source: ACTIONS_APP, isJob: true },
    ...{ result: resultOf(job), url: job.html_url || undefined, startedAt: job.started_at },
    ...{ scheduledAt: job.created_at, endedAt: job.completed_at },
  };
}

function reportOfCheckRun(check: CheckRun): CheckReport {
  const report = reportOfJob(check);
  // If its run is not listed yet, a job must not replace one of the same name from another workflow.
  if (isJob(check)) return { ...report, source: `suite:${check.check_suite?.id}` };
  const reason = report.result === "action_required" ? check.output?.summary || check.output?.title : undefined;
  return { ...report, id: `run:${check.id}`, source: `app:${check.app?.slug}`, isJob: false, reason };
}

function reportOfStatus(commit: string, { id, context, state, target_url }: Status): CheckReport {
  return {
    ...{ id: `status:${id}:${commit}`, order: id, name: context, source: "status" },
    ...{ result: STATUS_RESULTS[state] ?? "failed", url: target_url || undefined },
  };
}
