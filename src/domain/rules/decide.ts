import { type IssueState, isCleanRevert } from "../journal/state.ts";
import { hasLabel } from "../labels.ts";
import { isUnderReview } from "../people/holds.ts";
import { isWorkStage, type WorkStage } from "./stages.ts";

/** A queue with its own concurrency limit. Merging has one, so that it never waits behind reviews. */
export type Lane = WorkStage | "merge";

export type Next =
  /** `priority` is 0, 1 or 2 for the labels `P0`, `P1` and `P2`, and 3 without one. Lower goes first. */
  | { kind: "queue"; lane: Lane; priority: number }
  /** Something will be possible at that time. */
  | { kind: "retry"; at: number }
  /** Sync again at that time, in case something outside has changed. It does not keep the scheduler from being idle. */
  | { kind: "poll"; at: number }
  | { kind: "rest" };

const PRIORITY_LABELS: readonly string[] = ["P0", "P1", "P2"];

/** Waits that end with a wake are also polled, in case the wake is lost. */
export const SAFETY_POLL_MS = 60_000;
const MAX_BACKOFF_MS = 900_000;
/** Remarks that follow each other this closely get one run. */
const MORE_REMARKS_MS = 3000;

/** What the issue needs next. `startedAt` is when this process started. */
export function decide(state: IssueState, now: number, startedAt = 0): Next {
  if (state.finishedAt !== undefined) return { kind: "rest" };
  const { hold, wait, errors } = state.stay;
  if (hold?.until !== undefined && !state.paused) return { kind: "retry", at: hold.until };
  const stage = stageToRun(state);
  if (!stage || state.paused) {
    // A person may merge or close the pull request, which shows nowhere on the issue.
    const watched = state.change.pullRequest?.state === "open";
    return watched ? { kind: "poll", at: now + pollDelay(now - state.updatedAt) } : { kind: "rest" };
  }
  // Whoever starts `run` again has most likely mended what failed.
  const backsOff = wait?.for === "retry" || (wait?.for === "error" && (errors?.at ?? now) >= startedAt);
  if (backsOff && wait.until !== undefined && isAhead(wait.until, now, MAX_BACKOFF_MS)) {
    return { kind: errors?.lasting ? "poll" : "retry", at: wait.until };
  }
  const lastRemark = stage === "review" ? state.change.remarks.at(-1) : undefined;
  const quietAt = lastRemark && lastRemark.at + MORE_REMARKS_MS;
  if (quietAt && isAhead(quietAt, now, MORE_REMARKS_MS)) return { kind: "retry", at: quietAt };
  // Neither merging, nor a clean revert, nor trying kept work on the base again needs an agent.
  const isReady = stage === "review" ? state.pass.approved : state.stay.problem?.for === "base";
  const isReverting = (stage === "implement" || stage === "review") && isCleanRevert(state);
  const needsNoAgent = (isReady || isReverting) && !lastRemark;
  const lane = needsNoAgent ? "merge" : stage;
  return { kind: "queue", lane, priority: priorityOf(state.labels) };
}

/** The issue's own stage, if agents work in that. Remarks also get a review while it stays in `hitl` for an approval. */
export function stageToRun(state: IssueState): WorkStage | undefined {
  if (isWorkStage(state.place)) return state.place;
  return isUnderReview(state) && state.change.remarks.length > 0 ? "review" : undefined;
}

export function priorityOf(labels: readonly string[]): number {
  const index = PRIORITY_LABELS.findIndex((label) => hasLabel(labels, label));
  return index < 0 ? PRIORITY_LABELS.length : index;
}

/** How long to wait before polling something that has not changed for `quietMs`. */
export function pollDelay(quietMs: number): number {
  return Math.min(Math.max(quietMs / 10, 1000), 60_000);
}

/** `firstMs`, then twice as long for each strike after the first, up to 15 minutes. */
export function exponentialBackoff(firstMs: number, strikes: number): number {
  return Math.min(firstMs * 2 ** (strikes - 1), MAX_BACKOFF_MS);
}

/** Whether `time` is yet to come. One further off than we would ever set was set by a clock that ran ahead. */
export function isAhead(time: number, now: number, longestMs: number): boolean {
  return time > now && time <= now + 2 * longestMs;
}
