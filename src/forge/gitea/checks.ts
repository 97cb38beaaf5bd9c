import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import type { Check } from "../../domain/pull-request.ts";
import { type CheckReport, type CiResult, currentChecks } from "../../domain/rules/ci.ts";
import type { Client } from "./client.ts";
import { listOf, statusSchema } from "./schemas.ts";

const LOG_TAIL = 20_000;
/** Gitea lets a required check with a `warning` through, so that blocks nothing here either. */
const RESULTS: Readonly<Record<string, CiResult>> = {
  pending: "running",
  success: "passed",
  skipped: "skipped",
  warning: "skipped",
};
const JOB_PAGE = /\/[^/]+\/[^/]+\/actions\/runs\/(\d+)\/jobs\/\d+$/;
/** Gitea reports a cancelled job as a failure with these words. A job that fails or times out has others. */
const CANCELLED = "Has been cancelled";

type Status = z.infer<typeof statusSchema>;

/** Without the count, any object would pass for a commit with no status. */
const combinedSchema = z
  .object({ total_count: z.number(), statuses: listOf(statusSchema) })
  .transform(({ statuses }) => statuses);
const jobSchema = z.object({ id: z.number(), run_id: z.number(), html_url: z.string() });
const jobsSchema = z.object({ jobs: listOf(jobSchema) }).transform(({ jobs }) => jobs);

async function readStatuses(client: Client, commit: string): Promise<Status[]> {
  const statuses = await client.list(`/commits/${encodeURIComponent(commit)}/status`, combinedSchema);
  return [...new Map(statuses.map((status) => [status.context, status])).values()];
}

/** Each job of Gitea Actions has a status from the start of its run, even one that needs another, so statuses say it all. */
export async function readChecks(client: Client, commit: string): Promise<Check[]> {
  const latest = await readStatuses(client, commit);
  const reports = [...(await resultsBeforeSkips(client, commit, latest)), ...latest]
    .map((status) => toReport(commit, status))
    .sort((one, other) => one.order - other.order);
  // A rerun keeps its run's number, and replaces what that run said of the job, even with a skip.
  const lastOfEachRun = new Map(reports.map((report) => [`${report.run} ${report.name}`, report]));
  return currentChecks({ runs: [], reports: [...lastOfEachRun.values()], ownWorkflows: [] });
}

/** A later run that skips a job overwrites its status, so what it was is looked up. */
async function resultsBeforeSkips(client: Client, commit: string, latest: readonly Status[]): Promise<Status[]> {
  const skipped = latest.filter(({ status, target_url }) => status === "skipped" && JOB_PAGE.test(target_url));
  if (skipped.length === 0) return [];
  const path = `/commits/${encodeURIComponent(commit)}/statuses?sort=leastindex`;
  return (await client.list(path, listOf(statusSchema))).filter(
    ({ context, status }) => status !== "pending" && skipped.some((other) => other.context === context),
  );
}

function toReport(commit: string, { id, context, status, target_url, description }: Status): CheckReport {
  const run = JOB_PAGE.exec(target_url)?.[1];
  const isJob = run !== undefined;
  const isCancelled = isJob && status === "failure" && description === CANCELLED;
  return {
    // Statuses are numbered within their commit.
    ...{ id: `${commit}:${id}`, order: id, name: context, source: "status", url: target_url || undefined, isJob, run },
    result: isCancelled ? "cancelled" : (RESULTS[status] ?? "failed"),
    ...(isCancelled && { neverRan: true, reason: description }),
  };
}

/** The Actions job behind a status. Its link is only compared, never followed: whoever set the status chose it. */
async function findJob(client: Client, { url }: Check): Promise<z.infer<typeof jobSchema> | undefined> {
  const page = url?.match(JOB_PAGE)?.[0];
  if (!page) return undefined;
  for await (const { items } of client.pages("/actions/jobs?status=failure", jobsSchema)) {
    const job = items.find(({ html_url }) => html_url.endsWith(page));
    if (job) return job;
  }
  return undefined;
}

/** Gitea 1.25 has no API for reruns, though a later version may, and no version can restart another system's check. */
export async function rerun(client: Client, checks: readonly Check[]): Promise<Check[]> {
  const started: Check[] = [];
  for (const check of checks) {
    const job = await findJob(client, check).catch(() => undefined);
    if (job && (await client.send("POST", `/actions/runs/${job.run_id}/jobs/${job.id}/rerun`)).ok) started.push(check);
  }
  return started;
}

export async function readLog(client: Client, check: Check): Promise<string> {
  try {
    const job = await findJob(client, check).catch(() => undefined);
    const log = job && (await client.exchange("GET", `/actions/jobs/${job.id}/logs`, { tail: LOG_TAIL }));
    if (log?.ok) return log.text;
    const [commit = ""] = check.id.split(":");
    const status = (await readStatuses(client, commit)).find(({ context }) => context === check.name);
    return [`Gitea has no log of ${check.name}.`, status?.description, check.url].filter(Boolean).join("\n");
  } catch (error) {
    return `The log of ${check.name} could not be read: ${messageOf(error)}`;
  }
}
