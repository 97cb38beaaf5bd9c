import type { Revert } from "../../domain/journal/merge-events.ts";
import { isCleanRevert } from "../../domain/journal/state.ts";
import { afterRevert, askPerson, eventsOf, type Outcome } from "../../domain/rules/outcome.ts";
import { commitText, revertWords } from "../../domain/text/change-text.ts";
import { paragraphs } from "../../domain/text/format.ts";
import { Halt, type Step } from "../step/step.ts";
import { inspect, requireApprovalOfProtected } from "./implement/guards.ts";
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
  const files = [...(await repository.changedFiles(range.before, range.after))];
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
  await requireApprovalOfProtected(step, commit);
  if (!(await step.push({ type: "pushing", commit, title, summary: message }, branch))) return { kind: "again" };
  await ensurePullRequest(step, commit);
  return { kind: "move", to: "review", reason: title };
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

/** The two commits between which the merge put the change, and nothing else, on the base. It stops rather than guess. */
async function findLanded(step: Step, revert: Revert, tip: string): Promise<{ before: string; after: string }> {
  const { repository } = step;
  const { head, pullRequest } = revert;
  const unknown = (): Halt =>
    stop(step, `It is not certain what pull request ${pullRequest} put on the base. Use \`git revert\`.`);
  const { mergeCommit: named, base: branch } = await step.forge.readPullRequest(pullRequest);
  const merged = named !== undefined && named !== head && (await repository.contains(tip, named)) ? named : undefined;
  if (!(await repository.obtain(head))) {
    const [after, before] =
      merged && step.settings.merge_method !== "rebase" ? await repository.firstParents(merged, 2) : [];
    if (after === undefined || before === undefined) throw unknown();
    return { before, after };
  }

  const after = merged ?? (await repository.findMergeCommit(head, tip));
  if (after !== undefined) return { before: await repository.commitBefore(head, after), after };
  // A fast-forward, a person's own squash, or a base that has been rewritten: the change is what the branch added.
  const before = await repository.commonAncestor(head, revert.base);
  if (before === undefined || before === head || revert.wasPushedTo || branch !== step.branches.base) throw unknown();
  return { before, after: head };
}

function stop({ settings }: Step, detail: string): Halt {
  const giveUp = `The change is still merged. To leave it so, label this issue \`${settings.label_prefix}-fixed\` and close it.`;
  return new Halt(askPerson({ cause: "failure", key: "revert", detail }, giveUp));
}
