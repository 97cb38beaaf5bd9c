import { changeText } from "../../domain/change-text.ts";
import type { Outcome } from "../../domain/outcome.ts";
import { defuse } from "../../domain/posting.ts";
import { branchOf } from "../../domain/stages.ts";
import type { Failure } from "../../domain/state.ts";
import { bullets, codeBlock, paragraphs } from "../../domain/text.ts";
import { assertNotPaused } from "../limits.ts";
import type { Step } from "../step.ts";
import { check } from "./checks.ts";
import { ensurePullRequest } from "./pull-request.ts";

/** The second half of the review stage: everything that must hold for the very commit that is merged. */
export async function merge(step: Step): Promise<Outcome> {
  const { store, repo } = step.pipeline;
  await assertNotPaused(step);
  return store.withLease(`merge:${repo}`, () => mergeInTurn(step));
}

async function mergeInTurn(step: Step): Promise<Outcome> {
  const { repository } = step.pipeline;
  const { base, branch: head } = await step.heads();
  if (head === undefined || !(await isApproved(step, head, base))) {
    await step.append({ type: "superseded", head: head ?? "" });
    return { kind: "again" };
  }

  const failure = await check(step, { commit: head });
  if (failure) return { kind: "send_back", cycle: "check", reason: failure.reason, feedback: describe(failure) };

  const trial = (await repository.contains(head, base)) ? undefined : await repository.merge(head, base);
  if (trial && trial.conflicts.length > 0) {
    const feedback = `The base has moved, and these files now conflict with it:\n${bullets(trial.conflicts)}`;
    return { kind: "send_back", cycle: "conflict", reason: "It conflicts with the base.", feedback };
  }

  if (step.settings.merge === "manual") askToMerge(step);

  const clash = trial && (await check(step, { commit: head, trial: { base, merged: trial.commit } }));
  if (clash) {
    const reason = "It passes alone, and fails together with what has reached the base since.";
    return { kind: "send_back", cycle: "conflict", reason, feedback: paragraphs(reason, describe(clash)) };
  }
  return land(step, head, base);
}

/** Whether the head is the approved commit, or differs from it only by a clean merge of the base. */
async function isApproved({ state, pipeline: { repository } }: Step, head: string, base: string): Promise<boolean> {
  const { approved } = state.pass;
  if (!approved || !(await repository.has(approved.commit))) return false;
  // On a base that was rewound, the branch would bring back commits that the review's diff left out.
  if (!(await repository.contains(base, approved.mergeBase))) return false;
  if (approved.commit === head) return true;
  if (!(await repository.contains(head, approved.commit))) return false;
  const expected = await repository.merge(approved.commit, await repository.mergeBase(head, base));
  return expected.conflicts.length === 0 && repository.sameTree(expected.commit, head);
}

function askToMerge(step: Step): void {
  const approved = step.state.pass.approved?.commit ?? "";
  const detail = `Commit ${approved.slice(0, 7)} on ${branchOf(step.number)} is ready to merge.`;
  const message = paragraphs(`**${detail}**`, defuse(step.state.work.verdict ?? ""));
  step.requireApproval({ cause: "merge_approval", key: `merge-${approved}`, detail }, message);
}

async function land(step: Step, head: string, base: string): Promise<Outcome> {
  await step.confirm();
  const number = await ensurePullRequest(step, head);
  await step.record({ type: "merging", commit: head });
  const { title, message } = changeText(step.state);
  const result = await step.pipeline.forge.merge({
    pullRequest: number,
    head,
    base,
    method: step.settings.merge_method,
    title,
    message: paragraphs(message, step.pipeline.forge.server ? `Closes #${step.number}` : `Issue: ${step.number}`),
  });
  if (result.kind === "refused") return { kind: "wait", wait: { for: "merge", detail: result.reason } };
  // The next read of the forge finds the pull request merged, as it would had a person merged it.
  return { kind: "again" };
}

function describe({ reason, output }: Failure): string {
  return paragraphs(reason, output && codeBlock(output));
}
