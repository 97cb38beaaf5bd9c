import { branchOf } from "../../domain/rules/stages.ts";
import { pullRequestText } from "../../domain/text/change-text.ts";
import type { Step } from "../step/step.ts";

/** The number of the one open pull request, which is opened if there is none. */
export async function ensurePullRequest(step: Step, head: string): Promise<number> {
  const { forge } = step.pipeline;
  const known = step.state.work.pullRequest;
  if (known?.state === "open" && known.head === head) return known.number;

  const text = pullRequestText(step.number, step.state, step.settings);
  const { number } = known?.state === "open" ? known : await forge.ensurePullRequest(branchOf(step.number), text);
  // Journalled even if a person has just overtaken the step: the pull request exists either way.
  await step.journal.append({ type: "pull_request", number, state: "open", head });
  return number;
}
