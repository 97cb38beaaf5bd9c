import { isDeepStrictEqual } from "node:util";
import type { TrainPass } from "../../../domain/records.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { bullets, oneLine, paragraphs } from "../../../domain/text/format.ts";
import { batchSizeOf } from "../../../domain/train/line.ts";
import type { CheckFailure, Step } from "../../step/step.ts";
import { updateBranch } from "../pull-request.ts";
import { approveCleanRevert } from "../revert.ts";
import { failedCheck } from "../review.ts";
import { sendBackOverConflicts } from "./conflicts.ts";
import { examine, type Ready } from "./examine.ts";
import { land } from "./land.ts";
import { board, keepTurn, mayGo } from "./train.ts";
import { waitOnForge } from "./waits.ts";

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
  if (!pass.approved) return approveCleanRevert(step);
  const before = await step.train.read();
  if (!(await mayGo(step, before))) return board(step, before);
  // A train may hold the lease for a whole check, and others need this slot to get in line.
  if (batchSizeOf(step.settings) > 1) step.releaseSlot();
  return step.withLease("merge", async () => {
    // The train may have had the lease meanwhile.
    const train = await step.train.read();
    if (!(await mayGo(step, train))) return board(step, train);
    const turn = train.turn?.issue === step.number ? train.turn : undefined;
    return keepTurn(step, turn, await mergeUnderLease(step, turn?.passed));
  });
}

async function mergeUnderLease(step: Step, passed: TrainPass | undefined): Promise<Outcome> {
  const ready = await examine(step);
  if (ready.kind === "conflicts") return sendBackOverConflicts(step, ready);
  if (ready.kind !== "ready") return ready;
  const { head, base, withBase, protection } = ready;
  // The train's check no longer covers this head, base or settings, so the train must decide again for the whole batch.
  if (passed && !isDeepStrictEqual(passed, { head, base, fingerprint: step.train.fingerprint() })) return board(step);

  const checksBefore = step.state.change.checks.length;
  const clash = withBase && !passed && (await step.check({ commit: head, trial: { base, merged: withBase } }));
  if (clash) return sendBackOverClash(step, ready, clash);
  // The check may have taken minutes, so the forge's checks are read again. Ours is journalled and is not repeated.
  // The lease is kept meanwhile, or another worker's merge would move the base and waste the check.
  if (step.forge.server && step.state.change.checks.length > checksBefore) {
    await step.confirm();
    return mergeUnderLease(step, passed);
  }
  if (protection.state === "satisfied") return land(step, ready);
  if (protection.state === "behind" && withBase) return updateBranch(step, head, withBase, base);
  return waitOnForge(step, "The forge is working out whether it can be merged.");
}

async function sendBackOverClash(step: Step, { head, base }: Ready, clash: CheckFailure): Promise<Outcome> {
  const reason = "It passes alone, and fails together with what has reached the base since.";
  const ahead = (await step.backlog.mergedSince(head, base)).map(
    ({ number, title }) => `#${number}: ${oneLine(title)}`,
  );
  const feedback = paragraphs(
    reason,
    ahead.length > 0 && `These issues merged ahead of it:\n${bullets(ahead)}`,
    clash.cause === "change" && failedCheck(clash).feedback,
  );
  return { kind: "send_back", cycle: "conflict", reason, feedback };
}
