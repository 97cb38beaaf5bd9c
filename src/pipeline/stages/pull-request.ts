import type { Outcome } from "../../domain/rules/outcome.ts";
import { pullRequestText, withProof } from "../../domain/text/change-text.ts";
import type { Step } from "../step/step.ts";

/** The number of the one open pull request, which is opened if there is none. */
export async function ensurePullRequest(step: Step, head: string): Promise<number> {
  const known = step.state.change.pullRequest;
  if (known?.state === "open" && known.head === head) return known.number;

  const text = pullRequestText(step.number, step.state, step.settings);
  const { number } = known?.state === "open" ? known : await step.forge.ensurePullRequest(step.branches, text);
  await step.recordEffect({ type: "pull_request", number, state: "open", head });
  return number;
}

/** Brings the proof in the description up to date. It writes only if that has changed. */
export async function showProof(step: Step, pullRequest: number): Promise<void> {
  if (step.state.change.proof) await step.forge.editDescription(pullRequest, (text) => withProof(text, step.state));
}

/** Pushes `merged`, the clean merge of the base into the head, on which the checks then run again. */
export async function updateBranch(step: Step, head: string, merged: string, base: string): Promise<Outcome> {
  await step.push({ type: "updating", commit: merged, base }, head);
  return { kind: "again" };
}
