import { isAbort, kindOf } from "../../domain/errors.ts";
import type { Wait } from "../../domain/journal/values.ts";
import { exponentialBackoff, type Next } from "../../domain/rules/decide.ts";
import { describeError, errorForLog, needsPerson, scopes } from "../../domain/rules/problems.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { endOutage, noteError } from "./outages.ts";

// What becomes of an error of git, the forge or the machine in one issue's job. It costs no attempt.

export const FIRST_ERROR_RETRY_MS = 2000;
/** Whoever has just mended something should not wait long to see it work. */
const LASTING_RETRY_MS = 300_000;
const UNJOURNALLED_RETRY_MS = 32_000;

/** The issue shows the error, and is tried again later. `journal` is absent if it could not be opened. */
export async function retryLater(
  pipeline: Pipeline,
  { number, journal, inStep }: { number: number; journal: Journal | undefined; inStep: boolean },
  error: unknown,
): Promise<Next> {
  const { clock, log, repo } = pipeline;
  const now = clock.now();
  const lasting = kindOf(error) === "lasting";
  const retryAt = (at: number): Next => ({ kind: lasting ? "poll" : "retry", at });
  const report = (): void => log.error(`#${number}: ${errorForLog(error)}`);

  if (journal && !journal.isEmpty) {
    const { errors, wait: before } = journal.state.stay;
    const failures = { lasting, count: (errors?.count ?? 0) + 1, since: errors?.since ?? now };
    const until =
      now + Math.min(exponentialBackoff(FIRST_ERROR_RETRY_MS, failures.count), lasting ? LASTING_RETRY_MS : Infinity);
    const problem = {
      for: "error",
      scope: scopes.repository(repo),
      needsPerson: !isAbort(error) && needsPerson(failures, now),
    } as const;
    const wait: Wait = { for: "error", detail: describeError(error, pipeline.secrets()), until, problem };
    const repeat = before?.detail === wait.detail;
    try {
      await journal.append({ type: "waiting", wait, error: { lasting, inStep, repeat } });
      if (kindOf(error) === "ours" && !repeat) report();
      return retryAt(until);
    } catch {
      // Then it is kept as for an issue that has no journal.
    }
  }
  report();
  const nextTry = now + UNJOURNALLED_RETRY_MS;
  await noteError(pipeline, outageKey(repo, number), { for: "error", error, nextTry });
  return retryAt(nextTry);
}

/** Ends the error, now that a sync has worked, or a step too. */
export async function noteRecovery(pipeline: Pipeline, journal: Journal, worked: "sync" | "step"): Promise<void> {
  const { errors } = journal.state.stay;
  if (errors && (worked === "step" || !errors.inStep)) await journal.append({ type: "recovered" });
  if (worked === "step") await endOutage(pipeline, outageKey(pipeline.repo, journal.number));
}

function outageKey(repo: string, number: number): string {
  return `issue:${repo}#${number}`;
}
