import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RunResult, Usage } from "../domain/journal/values.ts";
import type { AgentReport } from "../ports/agent.ts";
import type { Adapter, Run } from "./adapter.ts";
import { lasting, quoting, unexplainedError } from "./outage.ts";

const PROBE = {
  prompt: 'This is a test of the connection. Use no tools, and answer {"ok": true}.',
  schema: { type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"], additionalProperties: false },
  ...{ writable: false, images: [], servers: [] },
};
const NOTE = "Sending a short request with nothing of this issue, to see whether the account is at fault.";
const ACCOUNT_FAILS = lasting(
  "Check the agent's account and settings.",
  "Its provider refuses even a request that holds nothing of an issue.",
);

/**
 * No list of errors stays complete. After one that we don't know, the agent gets a request that no issue or model has
 * had a part in. If that fails too, so would every issue, and the provider pauses. Otherwise the failure is the issue's.
 */
export function withProbe(run: Adapter["run"]): Adapter["run"] {
  return async (request) => {
    const report = await run(request);
    if (unexplainedError(report.result) === undefined || request.signal.aborted) return report;
    request.onTranscript({ kind: "note", text: NOTE });
    const probe = await runProbe(run, request);
    return { result: outageIn(probe.result) ?? report.result, usage: sum(report.usage, probe.usage) };
  };
}

async function runProbe(run: Adapter["run"], { role, issue, signal, budgetUsd, onRefused }: Run): Promise<AgentReport> {
  const directory = await mkdtemp(join(tmpdir(), "hydraflow-probe-"));
  try {
    return await run({ ...PROBE, role, issue, signal, budgetUsd, onRefused, directory, onTranscript: () => {} });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

function outageIn(result: RunResult): RunResult | undefined {
  if (result.kind === "unavailable") return result;
  const words = unexplainedError(result);
  return words === undefined ? undefined : quoting(ACCOUNT_FAILS, words);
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
