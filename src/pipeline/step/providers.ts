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

/** Halts the step while one of these MCP servers is paused. A fallback would need the same servers. */
export async function assertServersWork(pipeline: Pipeline, servers: readonly string[]): Promise<void> {
  for (const name of servers) {
    const pause = await activePause(pipeline, scopes.server(pipeline.repo, name));
    if (pause) throw waitForOutage("provider", pause);
  }
}

/** Pauses the MCP server or the provider that turned a run away, and resets the back-off of those that served it. */
export async function updatePauses(
  pipeline: Pipeline,
  { provider, model, servers }: { provider: string; model: string | undefined; servers: readonly string[] },
  result: RunResult,
): Promise<void> {
  if (result.kind === "stopped") return;
  for (const name of servers) {
    const scope = scopes.server(pipeline.repo, name);
    if (result.kind === "unavailable" && result.server === name) {
      return noteRefusal(pipeline, { scope, subject: `The MCP server ${name}` }, result);
    }
    await noteSuccess(pipeline, scope);
  }
  const scope = scopes.provider(provider);
  if (result.kind === "unavailable") await noteRefusal(pipeline, { scope, subject: "The agent", model }, result);
  else await noteSuccess(pipeline, scope, model);
}

async function noteRefusal(
  pipeline: Pipeline,
  { scope, subject, model }: { scope: string; subject: string; model?: string },
  { lasting = false, resetAt, reason: cause }: Extract<RunResult, { kind: "unavailable" }>,
): Promise<void> {
  const wasPaused = (await activePause(pipeline, scope)) !== undefined;
  const reason = `${subject} is unavailable: ${oneLine(redact(cause, pipeline.secrets()), 400)}`;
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
}

async function noteSuccess(pipeline: Pipeline, scope: string, model?: string): Promise<void> {
  // Then the run began before the pause, and says nothing of it.
  if (await activePause(pipeline, scope)) return;
  await clearExpiredPause(pipeline, scope);
  // A model that is not offered says nothing of the others, and they nothing of it.
  const refused = (await pipeline.store.records.outages.get(scope))?.model;
  if (refused === undefined || refused === model) await endOutage(pipeline, scope);
}
