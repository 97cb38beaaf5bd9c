import type { Revert } from "../../domain/journal/merge-events.ts";
import { isCleanRevert } from "../../domain/journal/state.ts";
import { afterRevert, eventsOf, type Outcome } from "../../domain/rules/outcome.ts";
import { changeText, commitText, revertWords } from "../../domain/text/change-text.ts";
import { paragraphs } from "../../domain/text/format.ts";
import { Halt, type Step } from "../step/step.ts";
import { inspect } from "./implement/guards.ts";
import { ensurePullRequest } from "./pull-request.ts";

// `/revert`: git undoes the merge, and that change takes the usual way to the base. Agents see it only if it is not clean.

const CLEAN = "Git reverted it cleanly, so there is nothing to review.";

/** The implement stage of a revert, until an agent is needed. */
export async function buildRevert(step: Step, revert: Revert): Promise<Outcome> {
  const { repository } = step;
  const { base, branch } = await step.heads();
  if (branch !== undefined && !step.state.branchHeads.includes(branch)) {
    throw stop(step, `The branch ${step.branches.head} has commits that were never merged. Delete or rename it.`);
  }
  const range = await findLanded(step, revert, base);
  const { title, message } = commitText(step.state, revertWords({ ...revert, of: range.after }));
  const built = await repository.revert(step.number, { ...range, onto: base }, paragraphs(title, message));
  if (built.commit === base) {
    const request = afterRevert(revert, "The base no longer has the change, so there is nothing to take out");
    await step.append({ type: "reverted" }, ...eventsOf(request, step.state, step.settings, step.now()));
    return { kind: "again" };
  }

  const commit = await sameAsBefore(step, built.commit, base);
  const files = [...(await repository.changedFiles(base, commit))];
  await step.record({
    type: "revert_built",
    commit,
    of: range.after,
    base,
    branch,
    files,
    conflicts: [...built.conflicts],
  });
  await step.share(commit);
  if (!isCleanRevert(step.state)) return { kind: "again" };

  const failure = (await inspect(step, commit)) ?? (await step.check({ commit }));
  if (failure)
    return "reason" in failure ? { kind: "failed", reason: failure.reason, output: failure.output } : { kind: "again" };
  if (!(await step.push({ type: "pushing", commit, title, summary: message }, branch))) return { kind: "again" };
  await ensurePullRequest(step, commit);
  return { kind: "move", to: "review", reason: changeText(step.state).title };
}

/** The review stage of a clean revert. */
export async function approveCleanRevert(step: Step): Promise<Outcome> {
  const { change, guidance } = step.state;
  if (!isCleanRevert(step.state)) return { kind: "again" };
  if (!change.pushed) return { kind: "move", to: "implement", reason: "The revert has yet to be made." };
  const { commit } = change.pushed;
  const mergeBase = change.base ?? commit;
  await step.append({ type: "approved", commit, mergeBase, summary: CLEAN, guidance: guidance.length });
  return { kind: "again" };
}

/** A replay builds the same files under a new id. The old one may have been checked, or pushed. */
async function sameAsBefore(step: Step, commit: string, base: string): Promise<string> {
  const before = step.state.change.base === base ? await step.unpushedCommit() : undefined;
  return before !== undefined && (await step.repository.sameTree(before, commit)) ? before : commit;
}

/** The two commits between which the merge put the change, and nothing else, on the base. */
async function findLanded(step: Step, revert: Revert, tip: string): Promise<{ before: string; after: string }> {
  const { repository } = step;
  const { mergeCommit: after } = await step.forge.readPullRequest(revert.pullRequest);
  const hasHead = await repository.obtain(revert.head);
  if (after === undefined || !(await repository.contains(tip, after))) {
    // A person merged it with git, or the base has been rewritten. What the pull request itself changed is the next best.
    const before = hasHead ? await repository.commonAncestor(revert.head, revert.base) : undefined;
    if (before !== undefined && before !== revert.head) return { before, after: revert.head };
    throw stop(step, `The commit that merged pull request ${revert.pullRequest} cannot be found. Use \`git revert\`.`);
  }
  const [, parent = after] = await repository.firstParents(after, 2);
  if (!hasHead && step.settings.merge_method === "rebase") {
    throw stop(step, `The commits of pull request ${revert.pullRequest} are no longer known. Use \`git revert\`.`);
  }
  // A rebase lands several commits. They begin at the furthest commit on which the head gives the same files.
  const count = hasHead ? await repository.countCommits(parent, revert.head) : 0;
  for (const before of (await repository.firstParents(parent, count)).slice(1).toReversed()) {
    const { commit, conflicts } = await repository.merge(revert.head, before);
    if (conflicts.length === 0 && (await repository.sameTree(commit, after))) return { before, after };
  }
  return { before: parent, after };
}

function stop({ settings }: Step, detail: string): Halt {
  const giveUp = `The change is still merged. To leave it so, label this issue \`${settings.label_prefix}-fixed\` and close it.`;
  return new Halt({
    kind: "ask",
    hold: { cause: "failure", key: "revert", detail },
    message: paragraphs(`**${detail}**`, giveUp),
  });
}
