import type { Protection } from "../../../domain/pull-request.ts";
import { pollDelay } from "../../../domain/rules/decide.ts";
import { endOfPullRequest, type Outcome } from "../../../domain/rules/outcome.ts";
import { bullets, paragraphs, plural } from "../../../domain/text/format.ts";
import { withTrailers } from "../../../domain/text/trailers.ts";
import type { Step } from "../../step/step.ts";
import { unfiltered } from "../implement/guards.ts";
import { measure } from "../measure.ts";
import { replayBranch } from "../own-commits.ts";
import { needsProof, proofOf, prove } from "../proof/prove.ts";
import { ensurePullRequest, landingText, updateBranch, updateText } from "../pull-request.ts";
import { failedCheck, isApproved } from "../review.ts";
import { requireApprovals } from "./approval.ts";
import { issueTrailers } from "./earlier-merge.ts";
import { awaitChecks } from "./forge-checks.ts";
import { waitOnCi, waitOnForge } from "./waits.ts";

const IN_QUEUE = "It is in the merge queue.";
const UNPROTECTED: Protection = { required: [], state: "satisfied" };
/** A rate limit can hold a request for an hour, in which a person may have said stop. */
const CONFIRMED_FOR_MS = 60_000;

/**
 * The second half of the review stage: everything that must hold for the very commit that is merged.
 * Each wait ends the step, so the lease is never held while waiting.
 */
export async function merge(step: Step): Promise<Outcome> {
  const { pass, guidance } = step.state;
  if (pass.approved && pass.approved.guidance < guidance.length) {
    return { kind: "move", to: "implement", reason: "Guidance came after the reviewer had finished." };
  }
  await step.assertNotPaused();
  await step.awaitBlockers();
  return step.withLease("merge", () => mergeUnderLease(step));
}

async function mergeUnderLease(step: Step): Promise<Outcome> {
  const { repository, forge } = step;
  const replayed = await replayBranch(step);
  if (replayed) return replayed;
  const { base, branch: head } = await step.heads();
  if (head === undefined || !(await isApproved(step, head, base))) {
    await step.append({ type: "superseded", head: head ?? "" });
    return { kind: "again" };
  }
  const pullRequest = await ensurePullRequest(step, head);

  const failure = await step.check({ commit: head });
  if (failure?.cause === "change") return failedCheck(failure);

  const exposed = await unfiltered(step, head);
  if (exposed) return { kind: "send_back", cycle: "conflict", reason: exposed.reason, feedback: exposed.reason };

  const trial = (await repository.contains(head, base)) ? undefined : await repository.merge(head, base);
  if (trial && trial.conflicts.length > 0) {
    const feedback = `The base has moved, and these files now conflict with it:\n${bullets(trial.conflicts)}`;
    return { kind: "send_back", cycle: "conflict", reason: "It conflicts with the base.", feedback };
  }

  if (trial && (await hasLanded(step, head, trial.commit, base))) return finish(step, pullRequest, head);

  // The head fails for the old base that it was built on.
  if (failure) return updateBranch(step, head, trial?.commit ?? head, base);

  // A server may ignore `merge=union` and the like, and see a conflict or land another tree than the one checked.
  if (trial && forge.server && (await repository.dependsOnAttributes(head, base))) {
    return updateBranch(step, head, trial.commit, base);
  }

  await renewProof(step, head);
  await measure(step, head);
  const protection = (await forge.server?.readProtection(pullRequest)) ?? UNPROTECTED;
  if (protection.state === "queued") {
    // `merge` may have become stricter since. Asking takes it out of the queue.
    await requireApprovals(step);
    return waitOnCi(step, IN_QUEUE);
  }
  const pull = { head, base, withBase: trial?.commit };
  const unready = forge.server && (await awaitChecks(step, forge.server, pull, protection.required));
  if (unready) return unready;
  const obstacle = await awaitPeople(step, protection);
  if (obstacle) return obstacle;

  const checksBefore = step.state.change.checks.length;
  const clash = trial && (await step.check({ commit: head, trial: { base, merged: trial.commit } }));
  if (clash) {
    const reason = "It passes alone, and fails together with what has reached the base since.";
    return {
      kind: "send_back",
      cycle: "conflict",
      reason,
      feedback: paragraphs(reason, clash.cause === "change" && failedCheck(clash).feedback),
    };
  }
  // That may have taken minutes, in which the forge's checks can have changed. Its own pass is on record.
  // The lease is kept meanwhile, or another worker's merge would move the base and waste the check.
  if (forge.server && step.state.change.checks.length > checksBefore) {
    await step.confirm();
    return mergeUnderLease(step);
  }
  if (protection.state === "satisfied") return land(step, pullRequest, head, base);
  if (protection.state === "behind" && trial) return updateBranch(step, head, trial.commit, base);
  return waitOnForge(step, "The forge is working out whether it can be merged.");
}

/** The reviewed commit's proof stands for a head that only adds the base, unless that base may settle an `unknown`. */
async function renewProof(step: Step, head: string): Promise<void> {
  const reviewed = proofOf(step, step.state.pass.approved?.commit ?? head);
  if ((reviewed && reviewed.oldTests.result !== "unknown") || !needsProof(step, head)) return;
  await prove(step, head);
  await updateText(step);
}

/**
 * Whether a merge that we asked for is in the base, though the pull request is open. Gitea leaves it so when the
 * request is cut off, and would merge it a second time.
 */
async function hasLanded(
  { state, forge, repository }: Step,
  head: string,
  merged: string,
  base: string,
): Promise<boolean> {
  const asked = state.change.mergeRequests.includes(head);
  return asked && forge.server !== undefined && repository.sameTree(merged, base);
}

async function awaitPeople(step: Step, protection: Protection): Promise<Outcome | undefined> {
  const objector = step.state.change.verdicts.find((verdict) => !verdict.approves)?.author;
  if (objector) return refused(`The request for changes by ${objector} stands until they approve, or it is dismissed.`);
  await requireApprovals(step);
  return protection.state === "blocked"
    ? refused(protection.reason ?? "Branch protection is not satisfied.")
    : undefined;
}

async function land(step: Step, pullRequest: number, head: string, base: string): Promise<Outcome> {
  const { forge, repository } = step;
  const deadline = step.now() + CONFIRMED_FOR_MS;
  const { title, message } = await landingText(step, pullRequest);
  await step.confirm();
  await step.assertNotPaused();
  await step.awaitBlockers();
  // Any of them may be an objection.
  if (step.state.change.remarks.length > 0) return { kind: "again" };
  const objection = await awaitPeople(step, UNPROTECTED);
  if (objection) return objection;
  // A remote forge pins the head but not the base, which may have moved while the trial merge was checked.
  if (forge.server && (await step.fetchAgain()).base !== base) return { kind: "again" };

  const timesQueued = step.state.rounds.queued.filter((commit) => commit === head).length;
  if (timesQueued > step.settings.max_ci_reruns) {
    const detail = `The merge queue removed this pull request ${plural(timesQueued, "time")}.`;
    return { kind: "ask", hold: { cause: "failure", key: "queue", detail, afresh: true }, message: `**${detail}**` };
  }

  await step.record({ type: "merging", commit: head });
  const link = !step.state.adopted && (forge.server ? `Closes #${step.number}` : `Issue: ${step.number}`);
  const trailers = [...(await issueTrailers(step)), ...(await repository.signOff())];
  const text = withTrailers(paragraphs(message, link), trailers);
  const result = await forge.merge({
    pullRequest,
    head,
    base,
    baseBranch: step.branches.base,
    method: step.settings.merge_method,
    title,
    message: text,
    deadline,
  });
  switch (result.kind) {
    case "merged":
      return finish(step, pullRequest, head);
    case "queued":
      await step.recordEffect({ type: "queued", commit: head });
      return waitOnCi(step, IN_QUEUE);
    case "moved": {
      const now = step.now();
      const until = now + pollDelay(now - (step.state.stay.wait?.since ?? now));
      return waitOnForge(step, "The branch or its base has just moved.", { for: "retry", until });
    }
    case "refused":
      return refused(result.reason);
  }
}

async function finish(step: Step, pullRequest: number, head: string): Promise<Outcome> {
  const merged = { number: pullRequest, state: "merged", head } as const;
  await step.recordEffect((state) => endOfPullRequest(merged, state, step.settings, step.now()));
  return { kind: "again" };
}

function refused(detail: string): Outcome {
  return { kind: "wait", wait: { for: "merge", detail } };
}
