import type { Answer } from "../../../domain/answers.ts";
import type { Run } from "../../../domain/journal/state.ts";
import { answerEvents } from "../../../domain/people/replies.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { nextWords } from "../../../domain/text/change-text.ts";
import type { Step } from "../../step/step.ts";
import { ensurePullRequest, lastShown, updateText } from "../pull-request.ts";
import { requireApprovalOfProtected } from "./guards.ts";

/** Pushes the checked commit, and tells the pull request what it is and what became of each remark. */
export async function publish(
  step: Step,
  commit: string,
  answer: Answer<"implement">,
  run: Run | undefined,
): Promise<Outcome> {
  const { title, summary } = answer;
  const { branch } = await step.heads();
  await requireApprovalOfProtected(step, commit);
  // Not the branch, which has this very commit if the step is being replayed after its push.
  const { builtOn } = step.state.change.unpushed;
  const changedFiles =
    !builtOn || !(await step.repository.has(builtOn)) || !(await step.repository.sameTree(builtOn, commit));
  await describe(step, answer, run?.run, changedFiles);

  // Refused means that somebody has pushed meanwhile. The step starts over, and takes their commits in.
  if (!(await step.push({ type: "pushing", commit, title, summary }, branch))) return { kind: "again" };
  await ensurePullRequest(step, commit);
  await step.append(
    ...answerEvents(step.state, run, answer, { kind: changedFiles ? "reworked" : "not_changed", commit }),
  );
  return { kind: "move", to: "review", reason: summary };
}

/** Before the push, so that the checks which that starts see the new title. */
async function describe(
  step: Step,
  answer: Answer<"implement">,
  run: number | undefined,
  changedFiles: boolean,
): Promise<void> {
  const { state } = step;
  if (state.adopted) return;
  if (state.planning.plan?.described?.run !== run) {
    if (state.change.pullRequest) await step.record({ type: "text_shown", shown: lastShown(step) });
    await step.append({ type: "described", words: { ...nextWords(state, answer, changedFiles), run } });
  }
  await updateText(step);
}
