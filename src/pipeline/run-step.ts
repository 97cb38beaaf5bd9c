import { isAbort } from "../domain/errors.ts";
import type { IssueState } from "../domain/journal/state.ts";
import type { Lane } from "../domain/rules/decide.ts";
import { askPerson, type Outcome } from "../domain/rules/outcome.ts";
import { redact } from "../domain/rules/secrets.ts";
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
import { StepContext } from "./step/context.ts";
import { createStep } from "./step/create-step.ts";
import { Halt, type Step } from "./step/step.ts";
import type { Sync } from "./sync/sync.ts";

export const LANES: Readonly<Record<Lane, (step: Step) => Promise<Outcome>>> = {
  triage,
  plan,
  implement,
  review,
  merge,
};

const REFRESH_AGAIN_MS = 2000;

export interface StepResult {
  outcome: Outcome;
  /** Whether the outcome may still be carried out, given what people have done since. */
  stands(state: IssueState): boolean;
}

export async function runStep(
  pipeline: Pipeline,
  journal: Journal,
  sync: Sync,
  job: Job,
  lane: Lane,
): Promise<StepResult> {
  const context = new StepContext(pipeline, journal, sync, job);
  const stopRefreshing = refreshOnEachWake(context, job);
  try {
    const outcome = await runStage(context, lane).catch((error: unknown) => outcomeOf(error, context.signal));
    const { revision, guidance } = journal.state;
    // After these moves no agent would read a comment that has come in the meantime.
    const isLastWord = outcome.kind === "move" && (outcome.to === "closed" || outcome.to === "parked");
    const hasNews = (state: IssueState): boolean =>
      state.revision > revision || state.guidance.length > guidance.length;
    return {
      outcome: withoutSecrets(outcome, pipeline.secrets()),
      stands: (state) => context.isCurrent(state) && !(isLastWord && hasNews(state)),
    };
  } finally {
    await stopRefreshing();
  }
}

async function runStage(context: StepContext, slot: Lane): Promise<Outcome> {
  const step = createStep(context);
  // Work that waits for the base is tried again in the merge lane, which takes no agent's slot.
  const lane = step.state.place === "implement" ? "implement" : slot;
  const merged = await findEarlierMerge(step);
  if (merged) return merged;
  if (step.state.change.revert && (lane === "triage" || lane === "plan")) {
    const detail = "This issue's change is being reverted, so there is nothing to plan yet. `/redo implement` goes on.";
    return askPerson({ cause: "person", key: "revert", detail });
  }
  if (lane !== "triage") await requireVouching(step);
  // From the first step that works on the code, the issue keeps its branches whatever the settings say later.
  if (lane !== "triage" && lane !== "plan") await step.record({ type: "branched", ...step.branches });
  return LANES[lane](step);
}

function outcomeOf(error: unknown, signal: AbortSignal): Outcome {
  if (error instanceof Halt) return error.outcome;
  if (signal.aborted && (error === signal.reason || isAbort(error))) return { kind: "again" };
  throw error;
}

/** A wait is compared with the journal's, which is redacted. */
function withoutSecrets(outcome: Outcome, secrets: readonly string[]): Outcome {
  if (outcome.kind !== "wait") return outcome;
  return { ...outcome, wait: { ...outcome.wait, detail: redact(outcome.wait.detail, secrets) } };
}

/**
 * Reads the forge on each wake, so that people can reach a step under way. The function returned stops that, and waits
 * for the last read, which would otherwise write to the forge at the same time as the next job.
 */
function refreshOnEachWake(context: StepContext, job: Job): () => Promise<void> {
  let running = true;
  // Syncs run one at a time, so the last to begin is the last to end.
  let last = Promise.resolve();
  const refresh = (): void => {
    if (!running) return;
    last = context
      .refresh()
      .catch(() => false)
      .then((current) => {
        // The wake may have been a person's "stop", so a read that failed is tried again.
        if (running && !current) context.pipeline.clock.after(REFRESH_AGAIN_MS, refresh);
      });
  };
  job.onWake(refresh);
  return () => {
    running = false;
    return last;
  };
}
