import { runInPass } from "../../domain/journal/state.ts";
import type { Outcome } from "../../domain/rules/outcome.ts";
import { bullets, paragraphs } from "../../domain/text/format.ts";
import { reviewPrompt } from "../prompts/review.ts";
import type { Step } from "../step/step.ts";
import { replayBranch } from "./own-commits.ts";
import { needsProof, prove } from "./proof/prove.ts";
import { ensurePullRequest, showProof } from "./pull-request.ts";

export async function review(step: Step): Promise<Outcome> {
  const { repository } = step;
  const replayed = await replayBranch(step);
  if (replayed) return replayed;
  const { base, branch: head } = await step.heads();
  const files = head === undefined ? [] : await repository.changedFiles(base, head);
  if (head === undefined || files.length === 0) {
    return { kind: "move", to: "implement", reason: "There is no change to review yet." };
  }
  const pullRequest = await ensurePullRequest(step, head);
  // The implementer's own commit has its proof already.
  if (needsProof(step, head)) {
    await prove(step, head);
    return { kind: "again" };
  }
  await showProof(step, pullRequest);

  const mergeBase = await repository.mergeBase(head, base);
  const { revision } = step.state;
  const key = `review-${head}-${mergeBase}-${revision}`;
  const { verdict, summary, findings } = await step.run({
    role: "review",
    key,
    commit: head,
    runsCode: true,
    prompt: async (context) => {
      const [diff, ignored] = await Promise.all([repository.diff(base, head), step.workspace.ignoredFiles()]);
      return reviewPrompt(context, { diff, files, base, ignored, checked: step.lastCheck({ commit: head }) });
    },
  });
  const feedback = paragraphs(summary, bullets(findings));
  switch (verdict) {
    case "approve": {
      // An edit or a comment that came during the run may be an objection, so it is reviewed again with that.
      await step.confirm();
      if (step.state.revision !== revision) return { kind: "again" };
      const guidance = runInPass(step.state, key)?.end?.guidance;
      await step.append({ type: "approved", commit: head, mergeBase, summary, guidance });
      return { kind: "again" };
    }
    case "changes":
      return { kind: "send_back", cycle: "review", reason: `Review asks for changes: ${summary}`, feedback };
    case "replan":
      return { kind: "send_back", cycle: "route_back", reason: `Review found the plan wrong: ${feedback}`, feedback };
  }
}
