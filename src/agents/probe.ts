import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Usage } from "../domain/journal/values.ts";
import type { AgentReport } from "../ports/agent.ts";
import type { Adapter, Run } from "./adapter.ts";
import { lasting, quoting, unexplainedError } from "./outage.ts";

const PROBE = {
  prompt: 'This is a test of the connection. Use no tools, and answer {"ok": true}.',
  schema: { type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"], additionalProperties: false },
  ...{ writable: false, images: [], servers: [] },
};
const MAX_COST_USD = 0.5;
const NOTE = "Sending a short request with nothing of this issue, to see whether the account is at fault.";
const ACCOUNT_FAILS = lasting(
  "Check the agent's account and settings.",
  "Its provider refuses even a request that holds nothing of an issue.",
);

/**
 * No list of errors stays complete. After one that we don't know, the agent gets a request with nothing of the issue.
 * If the provider refuses that too, it would refuse every issue, so it pauses. Any other ending proves nothing: a
 * wrapper that needs the repository cannot even start in the empty folder.
 */
export function withProbe(run: Adapter["run"]): Adapter["run"] {
  return async (request) => {
    const report = await run(request);
    const left = (request.budgetUsd ?? Number.POSITIVE_INFINITY) - (report.usage.costUsd ?? 0);
    if (unexplainedError(report.result) === undefined || left <= 0 || request.signal.aborted) return report;
    request.onTranscript({ kind: "note", text: NOTE });
    const probe = await runProbe(run, request, Math.min(left, MAX_COST_USD));
    const words = unexplainedError(probe.result);
    const result = words === undefined ? report.result : quoting(ACCOUNT_FAILS, words);
    return { result, usage: sum(report.usage, probe.usage) };
  };
}

async function runProbe(run: Adapter["run"], request: Run, budgetUsd: number): Promise<AgentReport> {
  const { role, issue, signal, onRefused } = request;
  const directory = await mkdtemp(join(tmpdir(), "hydraflow-probe-"));
  try {
    return await run({ ...PROBE, role, issue, signal, budgetUsd, onRefused, directory, onTranscript: () => {} });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/** A figure that the run itself lacks stays unknown. */
function sum(run: Usage, probe: Usage): Usage {
  const add = (key: keyof Usage): number | undefined =>
    run[key] === undefined ? undefined : run[key] + (probe[key] ?? 0);
  return {
    costUsd: add("costUsd"),
    inputTokens: add("inputTokens"),
    cachedInputTokens: add("cachedInputTokens"),
    outputTokens: add("outputTokens"),
  };
}
