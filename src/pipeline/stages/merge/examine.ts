import type { Protection } from "../../../domain/pull-request.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import type { Step } from "../../step/step.ts";
import { unfiltered } from "../implement/guards.ts";
import { measure } from "../measure.ts";
import { replayBranch } from "../own-commits.ts";
import { needsProof, proofOf, prove } from "../proof/prove.ts";
import { ensurePullRequest, updateBranch, updateText } from "../pull-request.ts";
import { failedCheck, isApproved } from "../review.ts";
import { awaitPeople, requireApprovals } from "./approval.ts";
import { awaitReservedFiles, type Conflicts, reserveFiles } from "./conflicts.ts";
import type { Candidate } from "./failed-checks.ts";
import { awaitChecks } from "./forge-checks.ts";
import { finish } from "./land.ts";
import { IN_QUEUE, refused, waitOnCi } from "./waits.ts";

/** A change that lacks only its check together with the base. */
export interface Ready extends Candidate {
  kind: "ready";
  protection: Protection;
}

const UNPROTECTED: Protection = { required: [], state: "satisfied" };

/** Tests the conditions of a merge that are the change's own, and so need no lease. */
export async function examine(step: Step): Promise<Outcome | Conflicts | Ready> {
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
  const pull = { pullRequest, head, base, withBase: trial?.commit };
  if (trial && trial.conflicts.length > 0) {
    const found: Conflicts = { kind: "conflicts", ...pull, conflicts: trial.conflicts };
    return (await awaitReservedFiles(step, found)) ?? found;
  }

  if (step.state.change.reserved) await reserveFiles(step, pull);
  if (trial && (await hasLanded(step, head, trial.commit, base))) return finish(step, pull);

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
  const unready =
    (forge.server && (await awaitChecks(step, forge.server, pull, protection.required))) ?? (await awaitPeople(step));
  if (unready) return unready;
  if (protection.state === "blocked") return refused(protection.reason ?? "Branch protection is not satisfied.");
  return (await awaitReservedFiles(step, pull)) ?? { kind: "ready", ...pull, protection };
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
