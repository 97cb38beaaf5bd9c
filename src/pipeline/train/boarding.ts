import type { Next } from "../../domain/rules/decide.ts";
import { batchSizeOf } from "../../domain/train/line.ts";
import type { Job } from "../../ports/scheduler.ts";
import type { SummaryRow } from "../../ports/store.ts";
import { withIssueLease } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { readTrain, TRAIN_PRIORITY } from "./record.ts";
import { readRiders } from "./riders.ts";

// Changes that become ready together get in line one by one. The train waits briefly for those, but not for any that is
// still in a run or a check.

/** A merge lane that never empties must not keep the train from leaving. */
const BOARDING_MS = 10_000;
const LOOK_AGAIN_MS = 250;

/** What the train's job does instead of leaving, while ready changes are still getting in line. */
export async function letBoard(pipeline: Pipeline, job: Job, base: string): Promise<Next | undefined> {
  const { clock, settings } = pipeline;
  const train = await readTrain(pipeline, base);
  const riders = await readRiders(pipeline, train);
  if (train.landing || riders.length === 0 || riders.length >= batchSizeOf(settings)) return undefined;
  const leftMs = Math.min(clock.now(), ...riders.map(({ ticket }) => ticket.since)) + BOARDING_MS - clock.now();
  const others = leftMs > 0 ? await notInLine(pipeline, base) : [];
  if (others.length === 0) return undefined;

  // The train sorts last in the merge lane, so it gets a slot only once every issue queued there has started.
  if (!job.lane) return { kind: "queue", lane: "merge", priority: TRAIN_PRIORITY };
  job.releaseSlot();
  await awaitJobs(pipeline, others, leftMs);
  const isQueued = ({ stage, waiting }: SummaryRow): boolean => stage === "review" && !waiting;
  return (await notInLine(pipeline, base)).some(isQueued)
    ? { kind: "retry", at: clock.now() + LOOK_AGAIN_MS }
    : undefined;
}

/** The base's other approved changes, but for those in a run or a check. */
async function notInLine({ store, repo }: Pipeline, base: string): Promise<SummaryRow[]> {
  const all = await store.journals.summaries(repo);
  return all.filter(({ approved, activity }) => approved?.base === base && !approved.boarded && !activity);
}

/** Waits for the jobs that these issues have running, for `ms` at most. */
async function awaitJobs(pipeline: Pipeline, issues: readonly SummaryRow[], ms: number): Promise<void> {
  const timeIsUp = new AbortController();
  const cancel = pipeline.clock.after(ms, () => timeIsUp.abort());
  await Promise.allSettled(
    issues.map(({ number }) => withIssueLease(pipeline, number, async () => undefined, timeIsUp.signal)),
  );
  cancel();
}
