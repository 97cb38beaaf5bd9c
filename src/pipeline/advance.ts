import { ClaimLost, ForgeUnavailable, messageOf } from "../domain/errors.ts";
import type { Event, Wait } from "../domain/journal/events.ts";
import { awaitsRead } from "../domain/journal/fold.ts";
import { decide, exponentialBackoff, type Next, pollDelay } from "../domain/rules/decide.ts";
import { eventsOf } from "../domain/rules/outcome.ts";
import { oneLine } from "../domain/text/format.ts";
import type { Job } from "../ports/scheduler.ts";
import { closeInterruptedRun, doubtInterruptedMove } from "./interrupted.ts";
import { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";
import { runStep } from "./run-step.ts";
import { withNotificationRetry } from "./sync/notify.ts";
import { createSync, isUsable, type Synced } from "./sync/sync.ts";
import { wakeWaiters } from "./wake-waiters.ts";

const FIRST_ERROR_RETRY_MS = 2000;
const LOOK_UP_AGAIN_MS = 10_000;

/**
 * The whole engine: read the forge and the journal, decide, run one step, append, and make the forge match.
 * It is idempotent, so recovery from anything is to call it again.
 */
export async function advance(pipeline: Pipeline, job: Job): Promise<Next> {
  let journal: Journal | undefined;
  try {
    journal = await Journal.open(pipeline, job.issue.number);
    const before = journal.state;
    await closeInterruptedRun(pipeline, journal);
    await doubtInterruptedMove(pipeline, journal);
    const next = await syncAndStep(pipeline, journal, job);
    await wakeWaiters(pipeline, before, journal.state);
    const soonest = pipeline.clock.now() + pipeline.pollMs;
    const paced: Next = next.kind === "poll" ? { kind: "poll", at: Math.max(next.at, soonest) } : next;
    return withNotificationRetry(pipeline, journal.state, paced);
  } catch (error) {
    // The rival may be a worker that has lost this job and will not go on with it, so the issue is not left to rest.
    if (error instanceof ClaimLost) return { kind: "retry", at: pipeline.clock.now() + FIRST_ERROR_RETRY_MS };
    if (error instanceof ForgeUnavailable) pipeline.onUnavailable(error);
    return retryLater(pipeline, job, journal, error);
  }
}

async function syncAndStep(pipeline: Pipeline, journal: Journal, job: Job): Promise<Next> {
  const { clock, settings } = pipeline;
  const sync = createSync(pipeline, journal);
  const synced = await sync();
  if (!isUsable(synced)) return undecided(pipeline, journal, synced);
  const next = decide(journal.state, clock.now());
  if (next.kind === "rest" && synced === "partial") return { kind: "poll", at: clock.now() + LOOK_UP_AGAIN_MS };
  if (next.kind !== "queue" || next.lane !== job.lane) return next;

  const { step, outcome } = await runStep(pipeline, journal, sync, job, next.lane);
  const concluded = await sync((state): Event[] =>
    step.isCurrent(state) ? eventsOf(outcome, state, settings, clock.now()) : [],
  );
  if (!isUsable(concluded)) return undecided(pipeline, journal, concluded);

  const { wait } = journal.state;
  if (outcome.kind !== "wait" || !wait || !step.isCurrent(journal.state)) return decide(journal.state, clock.now());
  if (wait.until !== undefined) return { kind: "retry", at: wait.until };
  return { kind: "poll", at: clock.now() + (outcome.pollMs ?? pollDelay(clock.now() - wait.since)) };
}

async function undecided({ clock }: Pipeline, journal: Journal, synced: Synced): Promise<Next> {
  const { state, entries } = journal;
  if (synced === "absent") {
    // A deleted issue must not hold a pull request slot, or show as unfinished, for ever.
    const gone: Event = { type: "observed", cursor: state.forge.cursor, labels: [], open: false };
    if (entries.length > 0 && (state.open || awaitsRead(state))) await journal.append(gone);
    return { kind: "rest" };
  }
  const wait: Wait =
    synced === "foreign"
      ? { for: "other_installation", detail: "Another installation has it. `run --take-over` takes it back." }
      : { for: "forge", detail: "The forge's answers lag behind." };
  if (entries.length > 0 && state.wait?.for !== wait.for) await journal.append({ type: "waiting", wait });
  if (synced === "foreign") return { kind: "rest" };
  return { kind: "retry", at: clock.now() + pollDelay(clock.now() - (journal.state.wait?.since ?? clock.now())) };
}

/** Trouble with git, the forge or the machine is nobody's attempt: the issue says so, and tries again later. */
async function retryLater(pipeline: Pipeline, job: Job, journal: Journal | undefined, error: unknown): Promise<Next> {
  const at = pipeline.clock.now() + exponentialBackoff(FIRST_ERROR_RETRY_MS, (journal?.state.errors ?? 4) + 1);
  const report = (): void => pipeline.log.error(`#${job.issue.number}: ${messageOf(error)}`);
  if (!journal?.entries.length) {
    report();
    return { kind: "retry", at };
  }
  const wait = { for: "error", detail: oneLine(messageOf(error), 600), until: at } as const;
  return journal.append({ type: "waiting", wait }).then(
    (): Next => ({ kind: "retry", at }),
    (): Next => {
      report();
      return { kind: "retry", at: at + 30_000 };
    },
  );
}
