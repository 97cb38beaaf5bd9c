import { z } from "zod";
import type { Check } from "../../domain/pull-request.ts";
import { currentChecks } from "../../domain/rules/ci.ts";
import { readCi, readStatuses } from "./ci-facts.ts";
import type { Client } from "./client.ts";
import { text } from "./schemas.ts";
import { unreadableChecks } from "./unreadable-checks.ts";

const LOG_CHARACTERS = 20_000;

/**
 * A check's id is `job:ID` for GitHub Actions, `run:ID` for another App's check run, or `status:ID:COMMIT`. That of a
 * whole workflow run is `workflow:ID:ATTEMPT`, or `suite:ID` without the Actions permission.
 */
function parseCheckId(check: Check): { kind: string; id: string; commit: string } {
  const [kind = "", id = "", commit = ""] = check.id.split(":");
  return { kind, id, commit };
}

export async function readChecks(client: Client, commit: string, required: readonly string[] = []): Promise<Check[]> {
  const { seesApps, ...facts } = await readCi(client, commit, required);
  return [...currentChecks(facts), ...(seesApps ? [] : [await unreadableChecks(client, commit)])];
}

export async function rerun(client: Client, checks: readonly Check[]): Promise<Check[]> {
  // Once one job of a workflow is running again GitHub refuses to start another, so each workflow is asked once.
  const byPath = new Map<string, Check[]>();
  for (const check of checks) {
    const path = await rerunPath(client, check);
    if (path) byPath.set(path, [...(byPath.get(path) ?? []), check]);
  }
  const started: Check[] = [];
  for (const [path, together] of byPath) {
    const reply = await client.confirmNotFound(() => client.call({ method: "POST", path }));
    if (reply.status < 400) started.push(...together);
  }
  return started;
}

async function rerunPath(client: Client, check: Check): Promise<string | undefined> {
  const { kind, id } = parseCheckId(check);
  if (kind === "run") return `${client.root}/check-runs/${id}/rerequest`;
  if (kind === "workflow") return `${client.root}/actions/runs/${id}/rerun`;
  if (kind !== "job") return undefined;
  const job = await client.optional(`${client.root}/actions/jobs/${id}`, z.object({ run_id: z.number() }));
  return job && `${client.root}/actions/runs/${job.run_id}/rerun-failed-jobs`;
}

export async function readLog(client: Client, check: Check): Promise<string> {
  const { kind, id } = parseCheckId(check);
  const log = kind === "job" ? await jobLog(client, id).catch(() => "") : "";
  const output = log || (await summary(client, check).catch(() => ""));
  return output.slice(-LOG_CHARACTERS) || `GitHub has no log for ${check.name}.${check.url ? ` See ${check.url}` : ""}`;
}

/** GitHub redirects to a store on another host, to which fetch does not pass the token. A log can be gigabytes long. */
async function jobLog(client: Client, id: string): Promise<string> {
  const path = `${client.root}/actions/jobs/${id}/logs`;
  const { ok, text: tail } = await client.call({ method: "GET", path, tail: 10 * LOG_CHARACTERS });
  if (!ok) return "";
  // What follows the last error is the runner cleaning up, which would crowd out the failure.
  const cleanUp = tail.indexOf("Post job cleanup.", Math.max(tail.lastIndexOf("##[error]"), 0));
  return (cleanUp > 0 ? tail.slice(0, cleanUp) : tail).replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "").trim();
}

async function summary(client: Client, check: Check): Promise<string> {
  const { kind, id, commit } = parseCheckId(check);
  if (kind === "status") {
    const found = (await readStatuses(client, commit)).find(({ context }) => context === check.name);
    return [found?.description, found?.target_url].filter(Boolean).join("\n");
  }
  const schema = z.object({ output: z.object({ title: text, summary: text, text }) });
  const { output } = await client.get(`${client.root}/check-runs/${id}`, schema);
  return [output.title, output.summary, output.text].filter(Boolean).join("\n\n");
}
