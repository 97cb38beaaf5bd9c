import type { Answer } from "../../domain/answers.ts";
import { runInPass } from "../../domain/journal/state.ts";
import { answerEvents } from "../../domain/people/replies.ts";
import { personBehind } from "../../domain/people/reviews.ts";
import { askPerson, type Outcome } from "../../domain/rules/outcome.ts";
import { bullets, codeBlock, paragraphs } from "../../domain/text/format.ts";
import { digestOf } from "../digest.ts";
import { reviewPrompt } from "../prompts/review.ts";
import type { CheckFailure, Step } from "../step/step.ts";
import { noteTakeOver, replayBranch } from "./own-commits.ts";
import { needsProof, prove } from "./proof/prove.ts";
import { ensurePullRequest, updateText } from "./pull-request.ts";

/** Reviews the head, and answers the open remarks. Where its approval stands already, it only answers. */
export async function review(step: Step): Promise<Outcome> {
  const { repository } = step;
  await noteTakeOver(step);
  const replayed = await replayBranch(step);
  if (replayed) return replayed;
  const { base, branch: head } = await step.heads();
  const files = head === undefined ? [] : await repository.changedFiles(base, head);
  if (head === undefined || files.length === 0) return nothingToReview(step);
  await ensurePullRequest(step, head);
  const approved = await isApproved(step, head, base);
  const unready = approved ? undefined : await checkAndProve(step, head);
  if (unready) return unready;
  await updateText(step);

  const mergeBase = await repository.mergeBase(head, base);
  const { revision, change } = step.state;
  const key = approved
    ? `remarks-${head}-${digestOf(change.remarks.map((remark) => remark.key))}`
    : `review-${head}-${mergeBase}-${revision}`;
  const answer = await step.run({
    role: "review",
    key,
    commit: head,
    runsCode: true,
    prompt: async (context) => {
      const [diff, ignored] = await Promise.all([repository.diff(base, head), step.workspace.ignoredFiles()]);
      const resolutions = change.resolvedConflicts.length > 0 ? await repository.resolutions(base, head) : "";
      const checked = step.lastCheck({ commit: head });
      return reviewPrompt(context, { diff, files, base, ignored, approved, resolutions, checked });
    },
  });
  const run = runInPass(step.state, key);
  if (answer.verdict !== "approve") {
    await step.append(...answerEvents(step.state, run, answer, { kind: "sent_back" }));
    return sendBack(answer, approved ? personBehind(change.remarks) : undefined);
  }
  await step.append(...answerEvents(step.state, run, answer, { kind: "answered", commit: head }));
  if (approved) return { kind: "again" };

  // An edit or a comment that came during the run may be an objection, so it is reviewed again with that.
  await step.confirm();
  if (step.state.revision !== revision) return { kind: "again" };
  await step.append({
    type: "approved",
    commit: head,
    mergeBase,
    summary: answer.summary,
    guidance: run?.end?.guidance,
  });
  return { kind: "again" };
}

/** Whether the head is the approved commit, or differs from it only by a clean merge of the base. */
export async function isApproved({ state, repository }: Step, head: string, base: string): Promise<boolean> {
  const { approved } = state.pass;
  if (!approved || !(await repository.has(approved.commit))) return false;
  if (approved.commit === head) return true;
  if (!(await repository.contains(head, approved.commit))) return false;
  const expected = await repository.merge(approved.commit, await repository.mergeBase(head, base));
  return expected.conflicts.length === 0 && repository.sameTree(expected.commit, head);
}

export function failedCheck({
  reason,
  output,
}: Extract<CheckFailure, { cause: "change" }>): Extract<Outcome, { kind: "send_back" }> {
  return { kind: "send_back", cycle: "check", reason, feedback: paragraphs(reason, output && codeBlock(output)) };
}

function nothingToReview({ state }: Step): Outcome {
  if (!state.adopted) return { kind: "move", to: "implement", reason: "There is no change to review yet." };
  const detail = "This pull request changes nothing, or its branch is gone.";
  return askPerson({ cause: "person", key: "empty", detail });
}

/**
 * The implementer's commits come checked and proved, and other people's do not. No review is paid for one that fails.
 * Either ends the step, as it gives up the agent's slot.
 */
async function checkAndProve(step: Step, commit: string): Promise<Outcome | undefined> {
  const { baseFailure, pushed } = step.state.change;
  const isChecked = commit === pushed?.commit || step.lastCheck({ commit })?.passed;
  // A failure that is the base's fault is left to the merge, which waits for the base.
  if (step.settings.check_command && !isChecked && !baseFailure) {
    const failure = await step.check({ commit });
    return failure?.cause === "change" ? failedCheck(failure) : { kind: "again" };
  }
  if (!needsProof(step, commit)) return undefined;
  await prove(step, commit);
  return { kind: "again" };
}

function sendBack({ verdict, summary, findings }: Answer<"review">, by: string | undefined): Outcome {
  const feedback = paragraphs(summary, bullets(findings));
  return verdict === "replan"
    ? { kind: "send_back", cycle: "route_back", reason: `Review found the plan wrong: ${feedback}`, feedback }
    : { kind: "send_back", cycle: "review", reason: `Review asks for changes: ${summary}`, feedback, by };
}
