import type { Brief } from "../../../domain/answers.ts";
import { checkBrief } from "../../../domain/rules/brief-checks.ts";
import { discoverPrompt } from "../../prompts/discover.ts";
import { discoverCheckPrompt } from "../../prompts/discover-check.ts";
import { discoverExpandPrompt } from "../../prompts/discover-expand.ts";
import type { Step } from "../../step/step.ts";
import { secondOpinion } from "./second-opinion.ts";

/** Writes the brief. `ambiguity` is what the planner met, where it was the planner who asked. */
export async function discover(step: Step, ambiguity?: string): Promise<Brief | undefined> {
  const { max_discover_attempts: attempts, max_discover_expansions: expansions } = step.settings;
  let brief: Brief | undefined;
  let findings: string[] = [];
  let problem = "";

  for (let attempt = 0; attempt < Math.max(attempts, 1); attempt++) {
    const queries = brief && attempt <= expansions ? await expand(step, attempt, brief, findings) : [];
    const extra = { previous: brief, findings, queries, ambiguity };
    const run = await step.tryRun({
      role: "discover",
      key: `discover-${attempt}`,
      prompt: (context) => discoverPrompt(context, extra),
    });
    if (!run.ok) {
      problem = run.problem;
      continue;
    }
    brief = run.answer;
    findings = attempts === 0 ? [] : await judge(step, attempt, brief);
    if (findings.length === 0) break;
  }

  await step.record(
    brief
      ? { type: "briefed", brief, openFindings: findings }
      : { type: "helper_failed", helper: "discovery", reason: problem },
  );
  return brief;
}

async function judge(step: Step, attempt: number, brief: Brief): Promise<string[]> {
  const faults = checkBrief(brief, step.state);
  if (faults.length > 0) return faults;
  return secondOpinion(step, "the check of the brief", {
    role: "discover_check",
    key: `discover-check-${attempt}`,
    prompt: (context) => discoverCheckPrompt(context, { brief }),
  });
}

async function expand(step: Step, attempt: number, brief: Brief, findings: readonly string[]): Promise<string[]> {
  const run = await step.tryRun({
    role: "discover_expand",
    key: `discover-expand-${attempt}`,
    prompt: (context) => discoverExpandPrompt(context, { brief, findings }),
  });
  if (run.ok) return run.answer.queries;
  await step.record({ type: "helper_failed", helper: "the search for new research questions", reason: run.problem });
  return [];
}
