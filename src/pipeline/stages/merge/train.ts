import type { Train } from "../../../domain/records.ts";
import { SAFETY_POLL_MS } from "../../../domain/rules/decide.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { batchSizeOf, type Standing } from "../../../domain/train/line.ts";
import type { Step } from "../../step/step.ts";
import { examine } from "./examine.ts";
import { landingCommit } from "./land.ts";
import { refused } from "./waits.ts";

// An issue's side of the merge train: it gets in line, and merges when the train has landed it or gives it the turn.

/** How long a batch that is landing waits for the forge to take in the merge before. */
const SETTLING_MS = 60_000;
const SETTLING_RETRY_MS = 1000;

/** Whether the issue may take the lease and merge by itself. */
export async function mayGo(step: Step, { turn, landing }: Train): Promise<boolean> {
  if (turn?.issue === step.number) return true;
  if (landing) return false;
  if (batchSizeOf(step.settings) === 1) return true;
  const isRival = ({ number, approved }: Standing): boolean =>
    number !== step.number && approved?.base === step.branches.base;
  return !(await step.backlog.unfinished()).some(isRival) || isOnlyRetrying(step);
}

/** Whether it only retries after an obstacle that would stop a whole batch too. In line, its status would hide that. */
async function isOnlyRetrying(step: Step): Promise<boolean> {
  const { stay, change } = step.state;
  if (stay.wait?.for === "base") return step.train.isBaseRed();
  const wasAsked = change.mergeRequests.includes(change.pullRequest?.head ?? "");
  return (wasAsked && (stay.wait?.for === "merge" || stay.errors?.inStep === true)) || stay.wait?.for === "setup";
}

export async function board(step: Step, train?: Train): Promise<Outcome> {
  // Taken first, so that whatever is said during the examination makes the ticket out of date.
  const fingerprint = step.train.fingerprint();
  const { ticket } = step.state.stay;
  // Each merge of a batch wakes all its members. Skip the examination: each gets one when its own turn comes.
  const isNextToLand = train?.landing && train.batch.includes(step.number) && ticket?.fingerprint === fingerprint;
  if (isNextToLand && (await step.heads()).branch === ticket.head) return waitInLine(step);
  const found = await examine(step);
  if (found.kind !== "ready" && found.kind !== "conflicts") return found;
  const { head, pullRequest } = found;
  const obstacle = found.kind === "ready" && (await step.forge.batches?.readObstacle(pullRequest));
  if (obstacle) return refused(obstacle);
  const alone =
    found.kind === "conflicts" || found.protection.state === "behind" || found.protection.oneAtATime === true;
  const text = await landingCommit(step, pullRequest);
  await step.record({
    type: "boarded",
    ticket: { head, pullRequest, fingerprint, alone, ...text },
  });
  return waitInLine(step);
}

/** A forge needs a moment after each merge. The issue stays in line meanwhile, or every batch would break up. */
export function keepTurn(step: Step, turn: Train["turn"], outcome: Outcome): Outcome {
  const isSettling = outcome.kind === "wait" && outcome.wait.problem?.for === "forge";
  if (!turn?.passed || !isSettling || step.now() - turn.since > SETTLING_MS) return outcome;
  return waitInLine(step, step.now() + SETTLING_RETRY_MS);
}

function waitInLine({ branches }: Step, until?: number): Outcome {
  const detail = `It is in line to merge into ${branches.base}.`;
  return { kind: "wait", wait: { for: "train", detail, until }, pollMs: SAFETY_POLL_MS };
}
