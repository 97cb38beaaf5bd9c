import { isDeepStrictEqual } from "node:util";
import { ClaimLost, ForgeUnavailable } from "../domain/errors.ts";
import type { Event } from "../domain/journal/events.ts";
import { awaitsRead } from "../domain/journal/fold.ts";
import type { IssueState } from "../domain/journal/state.ts";
import { summarise } from "../domain/journal/summary.ts";
import type { Wait } from "../domain/journal/values.ts";
import { decide, type Next, pollDelay, stageToRun } from "../domain/rules/decide.ts";
import { eventsOf } from "../domain/rules/outcome.ts";
import { forgeStall } from "../domain/rules/problems.ts";
import { reservationOf, ticketOf } from "../domain/train/line.ts";
import type { Job } from "../ports/scheduler.ts";
import { blockedBy } from "./blockers.ts";
import { closeInterruptedRun, expectLateLabel } from "./interrupted.ts";
import { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";
import { FIRST_ERROR_RETRY_MS, noteRecovery, retryLater } from "./problems/errors.ts";
import { runStep } from "./run-step.ts";
import { withNotificationRetry } from "./sync/notify.ts";
import { createSync, isUsable, type Synced } from "./sync/sync.ts";
import { advanceTrain } from "./train/advance-train.ts";
import { isTrainJob, wakeTrain } from "./train/record.ts";

const LOOK_UP_AGAIN_MS = 10_000;

/**
 * The whole engine: read the forge and the journal, decide, run one step, append, and make the forge match.
 * It is idempotent, so recovery from anything is to call it again.
 */
export async function advance(pipeline: Pipeline, job: Job): Promise<Next> {
  const { number } = job.issue;
  if (isTrainJob(number)) return advanceTrain(pipeline, job);
  let journal: Journal | undefined;
  let inStep = false;
  try {
    journal = await Journal.open(pipeline, number);
    const before = journal.state;
    await closeInterruptedRun(pipeline, journal);
    await expectLateLabel(pipeline, journal);
    const next = await syncAndStep(pipeline, journal, job, () => {
      inStep = true;
    });
    // However the step ended, and even if it was a dead process's, nothing is running now.
    if (journal.state.stay.activity) await journal.append({ type: "idle" });
    await wakeWaiters(pipeline, number, before, journal.state);
    // A step in the merge lane may have been the issue's turn, whose end the train is waiting for.
    const hasNews = job.lane === "merge" || ticketOf(before) !== ticketOf(journal.state);
    for (const state of hasNews ? [before, journal.state] : []) {
      if (state.stay.ticket && state.change.branches) wakeTrain(pipeline, state.change.branches.base);
    }
    const soonest = pipeline.clock.now() + pipeline.pollMs;
    const paced: Next = next.kind === "poll" ? { kind: "poll", at: Math.max(next.at, soonest) } : next;
    return withNotificationRetry(pipeline, journal.state, paced);
  } catch (error) {
    // The other claim may be a stalled worker's that will not go on, so try again.
    if (error instanceof ClaimLost) return { kind: "retry", at: pipeline.clock.now() + FIRST_ERROR_RETRY_MS };
    if (error instanceof ForgeUnavailable) pipeline.onUnavailable(error);
    return retryLater(pipeline, { number, journal, inStep }, error);
  }
}

async function syncAndStep(pipeline: Pipeline, journal: Journal, job: Job, onStep: () => void): Promise<Next> {
  const { clock, settings, startedAt } = pipeline;
  const sync = createSync(pipeline, journal);
  const synced = await sync();
  if (!isUsable(synced)) return withoutUsableRead(pipeline, journal, synced);
  const next = decide(journal.state, clock.now(), startedAt);
  const needsNoStep = next.kind === "rest" || journal.state.paused || !stageToRun(journal.state);
  await noteRecovery(pipeline, journal, needsNoStep ? "step" : "sync");
  if (next.kind === "rest" && synced === "partial") return { kind: "poll", at: clock.now() + LOOK_UP_AGAIN_MS };
  if (next.kind !== "queue" || next.lane !== job.lane) return next;

  onStep();
  const { outcome, stands } = await runStep(pipeline, journal, sync, job, next.lane);
  const concluded = await sync((state): Event[] =>
    stands(state) ? eventsOf(outcome, state, settings, clock.now()) : [],
  );
  if (!isUsable(concluded)) return withoutUsableRead(pipeline, journal, concluded);
  if (!job.signal.aborted) await noteRecovery(pipeline, journal, "step");

  const { wait } = journal.state.stay;
  // A wait on the way to merging must not hold up the answer to a remark that has just come.
  const hasRemarks =
    next.lane === "merge" && journal.state.place === "review" && journal.state.change.remarks.length > 0;
  if (outcome.kind !== "wait" || !wait || !stands(journal.state) || hasRemarks)
    return decide(journal.state, clock.now());
  if (wait.until !== undefined) return { kind: "retry", at: wait.until };
  return { kind: "poll", at: clock.now() + (outcome.pollMs ?? pollDelay(clock.now() - wait.since)) };
}

/** What comes next if the forge's answer decides nothing: the issue is gone, is another's, or the read lags. */
async function withoutUsableRead(pipeline: Pipeline, journal: Journal, synced: Synced): Promise<Next> {
  const { clock, repo, settings } = pipeline;
  if (synced !== "stale") await noteRecovery(pipeline, journal, "step");
  const { state, isEmpty } = journal;
  if (synced === "absent") {
    // A deleted issue must not hold a pull request slot, or show as unfinished, for ever.
    const gone: Event = { type: "observed", cursor: state.forge.cursor, labels: [], open: false };
    if (!isEmpty && (state.open || awaitsRead(state))) await journal.append(gone);
    return { kind: "rest" };
  }
  const wait: Wait =
    synced === "foreign"
      ? { for: "other_installation", detail: "Another installation has it. `run --take-over` takes it back." }
      : { for: "forge", detail: "The forge's answers lag behind.", problem: forgeStall(repo, state, clock.now()) };
  if (!isEmpty) await journal.append(...eventsOf({ kind: "wait", wait }, state, settings, clock.now()));
  if (synced === "foreign") return { kind: "rest" };
  return { kind: "retry", at: clock.now() + pollDelay(clock.now() - (journal.state.stay.wait?.since ?? clock.now())) };
}

/** Wakes the other issues that were waiting for what has just happened to this one. */
async function wakeWaiters(pipeline: Pipeline, issue: number, before: IssueState, after: IssueState): Promise<void> {
  const { store, repo, wake } = pipeline;
  const endChanged = before.open !== after.open || (before.place === "merged") !== (after.place === "merged");
  // Also without a change, since the job that journalled the end may have failed before it got here.
  if (after.parent && (endChanged || after.finishedAt !== undefined)) wake(after.parent.number);
  if (endChanged || before.body !== after.body || before.moves !== after.moves) {
    for (const number of await blockedBy(pipeline, [
      { number: issue, state: after.open && after.place !== "merged" ? "open" : "closed" },
    ]))
      wake(number);
  }
  // A blocker that ended before this wait was journalled has woken nobody.
  if (after.stay.wait?.for === "dependency" && before.stay.wait?.for !== "dependency") wake(issue);
  // News of one child may unblock another.
  if (after.epic && (before.epic !== after.epic || before.place !== after.place || before.body !== after.body)) {
    for (const { number, state } of after.epic.children) if (number !== undefined && state === "open") wake(number);
  }
  // A step may have taken a pull request slot, and given it up again to wait for the base.
  const waitsForBase = ({ stay }: IssueState): boolean => stay.problem?.for === "base";
  const hadSlot = summarise(before).holdsPullRequest || (waitsForBase(after) && !waitsForBase(before));
  if (hadSlot && !summarise(after).holdsPullRequest) {
    // A batch frees several. One more, in case the first is already on its way to a slot.
    const free = pipeline.settings.max_open_pull_requests - (await store.journals.countPullRequests(repo));
    for (const number of await store.journals.waitingFor(repo, "pull_request_slot", Math.max(free, 1) + 1))
      wake(number);
  }
  if (reservationOf(before) && !isDeepStrictEqual(reservationOf(before), reservationOf(after))) {
    for (const number of await store.journals.waitingFor(repo, "conflict")) wake(number);
  }
  const movedBase = after.merges > before.merges || (after.change.revert?.done && !before.change.revert?.done);
  if (movedBase || (waitsForBase(before) && !waitsForBase(after))) {
    for (const number of await store.journals.waitingFor(repo, "base")) wake(number);
  }
}
