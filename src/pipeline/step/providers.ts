import type { Role } from "../../domain/answers.ts";
import type { RunResult } from "../../domain/journal/values.ts";
import { scopes } from "../../domain/rules/problems.ts";
import { redact } from "../../domain/rules/secrets.ts";
import { oneLine } from "../../domain/text/format.ts";
import type { Agent } from "../../ports/agent.ts";
import { activePause, clearExpiredPause, pauseWithBackoff } from "../pauses.ts";
import type { Pipeline } from "../pipeline.ts";
import { endOutage, noteOutage } from "../problems/outages.ts";
import { waitForOutage } from "./limits.ts";

const FIRST_PAUSE_MS = 5000;

/** The role's agent or, while its provider is paused, its fallback. Halts the step if neither can run. */
export async function chooseAgent(
  pipeline: Pipeline,
  role: Role,
  labels: readonly string[],
): Promise<{ agent: Agent; fallback?: true }> {
  const agent = await pipeline.agentFor(role, labels);
  const pause = await activePause(pipeline, scopes.provider(agent.provider));
  if (!pause) return { agent };

  const fallback = await pipeline.fallbackFor(role, labels);
  const otherPause = fallback && (await activePause(pipeline, scopes.provider(fallback.provider)));
  if (fallback && !otherPause) return { agent: fallback, fallback: true };

  const until = (otherPause?.until ?? Infinity) < (pause.until ?? Infinity) ? otherPause?.until : pause.until;
  throw waitForOutage("provider", { ...pause, until });
}

/** Pauses a provider that refused a run, and resets its back-off once it serves one. */
export async function updateProviderPause(
  pipeline: Pipeline,
  { provider, model: name, servers }: { provider: string; model: string | undefined; servers: readonly string[] },
  result: RunResult,
): Promise<void> {
  const scope = scopes.provider(provider);
  const model = servers.length > 0 ? [name, ...servers].join("+") : name;
  const wasPaused = (await activePause(pipeline, scope)) !== undefined;
  if (result.kind === "unavailable") {
    const { lasting = false, resetAt } = result;
    const reason = `The agent is unavailable: ${oneLine(redact(result.reason, pipeline.secrets()), 400)}`;
    const nextTry = await pauseWithBackoff(pipeline, { scope, reason, firstMs: FIRST_PAUSE_MS, end: resetAt });
    // Runs that fail together count as one try.
    if (wasPaused && !lasting) return;
    await noteOutage(pipeline, scope, {
      for: "provider",
      scope,
      detail: reason,
      lasting,
      nextTry,
      model: lasting ? model : undefined,
    });
  } else if (result.kind !== "stopped" && !wasPaused) {
    await clearExpiredPause(pipeline, scope);
    // A model that is not offered, or an MCP server that fails, says nothing of runs without it, and they nothing of it.
    const refused = (await pipeline.store.records.outages.get(scope))?.model;
    if (refused === undefined || refused === model) await endOutage(pipeline, scope);
  }
}
