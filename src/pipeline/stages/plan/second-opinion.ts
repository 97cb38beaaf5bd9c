import type { Answer } from "../../../domain/answers.ts";
import type { RunSpec, Step } from "../../step/step.ts";

/** What a checking run finds wrong. If that run fails, the work goes on unchecked, and the status comment says so. */
export async function secondOpinion(
  step: Step,
  helper: string,
  spec: RunSpec<"discover_check" | "shape_check">,
): Promise<string[]> {
  const run = await step.tryRun(spec);
  if (run.ok) return findingsOf(run.answer);
  await step.record({ type: "helper_failed", helper, reason: run.problem });
  return [];
}

/** Empty exactly when the judgement is a pass. */
export function findingsOf({ passed, findings }: Answer<"plan_review">): string[] {
  if (passed) return [];
  return findings.length > 0 ? findings : ["It did not pass, and no reason was given."];
}
