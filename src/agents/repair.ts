import type { RunResult } from "../domain/journal/values.ts";
import type { AgentRequest } from "../ports/agent.ts";

/** What is wrong with an answer, if anything. `undefined` stands for a reply that held no answer. */
export function problemOf(answer: unknown, request: Pick<AgentRequest, "problemWith">): string | undefined {
  return answer === undefined ? "the reply held no JSON object" : request.problemWith?.(answer);
}

/** The prompt of the single repair turn. The work is already done and paid for, so it asks only for the answer. */
export function repairPrompt(problem: string): string {
  return [
    `Your answer could not be used: ${problem}`,
    "Do not repeat the work. Give the whole answer again, corrected, in the form that you were asked for.",
  ].join("\n\n");
}

/** The result of a run whose repair turn did not help. */
export function stillInvalid(problem: string): RunResult {
  return { kind: "failed", reason: `The answer is not valid, even after a turn to repair it: ${problem}` };
}
