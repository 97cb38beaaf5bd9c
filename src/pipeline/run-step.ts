import { isAbort } from "../domain/errors.ts";
import type { Lane } from "../domain/rules/decide.ts";
import type { Outcome } from "../domain/rules/outcome.ts";
import type { Job } from "../ports/scheduler.ts";
import type { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";
import { implement } from "./stages/implement/implement.ts";
import { findEarlierMerge } from "./stages/merge/earlier-merge.ts";
import { merge } from "./stages/merge/merge.ts";
import { plan } from "./stages/plan/plan.ts";
import { review } from "./stages/review.ts";
import { triage } from "./stages/triage.ts";
import { requireVouching } from "./stages/vouching.ts";
import { Halt } from "./step/halt.ts";
import { Step } from "./step/step.ts";
import type { Sync } from "./sync/sync.ts";

export const LANES: Readonly<Record<Lane, (step: Step) => Promise<Outcome>>> = {
  triage,
  plan,
  implement,
  review,
  merge,
};

const LOOK_AGAIN_MS = 2000;

export async function runStep(
  pipeline: Pipeline,
  journal: Journal,
  sync: Sync,
  job: Job,
  lane: Lane,
): Promise<{ step: Step; outcome: Outcome }> {
  const step = new Step(pipeline, journal, sync, job.signal);
  const stopLooking = lookOnEachWake(step, job);
  try {
    const merged = await findEarlierMerge(step);
    if (merged) return { step, outcome: merged };
    if (lane !== "triage") await requireVouching(step);
    return { step, outcome: await LANES[lane](step) };
  } catch (error) {
    if (error instanceof Halt) return { step, outcome: error.outcome };
    if (step.signal.aborted && (error === step.signal.reason || isAbort(error)))
      return { step, outcome: { kind: "again" } };
    throw error;
  } finally {
    await stopLooking();
  }
}

/** Lets people reach a step under way. A look that outlived its job would write to the forge beside the next job. */
function lookOnEachWake(step: Step, job: Job): () => Promise<void> {
  let running = true;
  // Looks take turns, so the last to begin is the last to end.
  let last = Promise.resolve();
  const look = (): void => {
    if (!running) return;
    last = step
      .refresh()
      .catch(() => false)
      .then((current) => {
        // A wake that could not be acted on may have been a person's "stop", so it is not dropped.
        if (running && !current) step.pipeline.clock.after(LOOK_AGAIN_MS, look);
      });
  };
  job.onWake(look);
  return () => {
    running = false;
    return last;
  };
}
