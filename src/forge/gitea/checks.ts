import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import type { Check } from "../../domain/pull-request.ts";
import type { Client } from "./client.ts";
import { listOf, statusSchema } from "./schemas.ts";

const LOG_TAIL = 20_000;
const STATES: Readonly<Record<string, Check["state"]>> = { pending: "pending", success: "passed", skipped: "skipped" };

const combinedSchema = z.object({ statuses: listOf(statusSchema) }).transform(({ statuses }) => statuses);
const jobSchema = z.object({ id: z.number(), run_id: z.number(), html_url: z.string() });
const jobsSchema = z.object({ jobs: listOf(jobSchema) }).transform(({ jobs }) => jobs);

async function readStatuses(client: Client, commit: string): Promise<z.infer<typeof statusSchema>[]> {
  const statuses = await client.list(`/commits/${encodeURIComponent(commit)}/status`, combinedSchema);
  return [...new Map(statuses.map((status) => [status.context, status])).values()];
}

export async function readChecks(client: Client, commit: string): Promise<Check[]> {
  return (await readStatuses(client, commit)).map(({ id, context, status, target_url }) => ({
    // Statuses are numbered within their commit.
    id: `${commit}:${id}`,
    name: context,
    state: STATES[status] ?? "failed",
    ...(target_url !== "" && { url: target_url }),
  }));
}

/** The Actions job behind a status. Its link is only compared, never followed: whoever set the status chose it. */
async function findJob(client: Client, { url }: Check): Promise<z.infer<typeof jobSchema> | undefined> {
  const page = url?.match(/\/[^/]+\/[^/]+\/actions\/runs\/\d+\/jobs\/\d+$/)?.[0];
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
