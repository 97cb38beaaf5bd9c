import type { Wait } from "../../../domain/journal/values.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { forgeStall } from "../../../domain/rules/problems.ts";
import { oneLine } from "../../../domain/text/format.ts";
import type { Step } from "../../step/step.ts";

export const IN_QUEUE = "It is in the merge queue.";

export function refused(detail: string): Outcome {
  return { kind: "wait", wait: { for: "merge", detail } };
}

export function waitForChecks(detail: string): Outcome {
  return { kind: "wait", wait: { for: "checks", detail } };
}

/** A wait that the forge should soon end. A person is told if it does not. */
export function waitOnForge(step: Step, detail: string, more: Partial<Wait> = {}, patienceMs?: number): Outcome {
  const problem = forgeStall(step.repo, step.state, step.now(), patienceMs);
  const advice = problem.needsPerson ? " That has lasted too long: see on the forge what holds it up." : "";
  return { kind: "wait", wait: { for: "checks", detail: detail + advice, problem, ...more } };
}

/** The same for one that takes as long as checks do. */
export function waitOnCi(step: Step, detail: string): Outcome {
  return waitOnForge(step, detail, {}, step.settings.ci_timeout_minutes * 60_000);
}

export function list(names: readonly string[]): string {
  return oneLine(names.join(", "), 300);
}
