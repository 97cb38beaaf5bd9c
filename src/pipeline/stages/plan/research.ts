import { researchPrompt } from "../../prompts/research.ts";
import type { Step } from "../../step/step.ts";

export async function research(step: Step): Promise<void> {
  const run = await step.tryRun({ role: "research", key: "research", prompt: researchPrompt });
  await step.record(
    run.ok
      ? { type: "researched", findings: run.answer.findings }
      : { type: "helper_failed", helper: "code research", reason: run.problem },
  );
}
