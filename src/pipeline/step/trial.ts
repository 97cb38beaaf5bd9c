import { LastingError } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/journal/events.ts";
import { type Trial, withFiles } from "../../domain/proof/experiments.ts";
import type { TrialResult } from "../../domain/proof/results.ts";
import { outputToKeep } from "../checks/verdicts.ts";
import { digestOf } from "../digest.ts";
import { rerunsToConfirm, runInFreshClone } from "./check.ts";
import type { StepContext } from "./context.ts";

type Purpose = EventOf<"tried">["purpose"];

/** Each run is journalled by its tree and commands, so none is repeated, after a kill or in a later round. */
export async function runTrial(step: StepContext, trial: Trial, purpose: Purpose): Promise<TrialResult> {
  const { settings } = step.pipeline;
  const { commit, tree } = await step.workspace.editedCommit(trial.commit, trial.edits);
  const command = trial.files ? withFiles(settings.test_command ?? "", trial.files) : settings.check_command;
  const key = digestOf([tree, settings.setup_command, command]);
  for (;;) {
    const earlier = step.state.change.trials.filter((one) => one.key === key);
    const last = earlier.at(-1);
    if (last && (last.outcome === "passed" || earlier.length > rerunsToConfirm(settings))) return last;
    step.releaseSlot();
    await step.append({ type: "tried", key, purpose, ...(await runOnce(step, commit, trial, last !== undefined)) });
  }
}

/** An error that may pass is thrown, and the step is tried again. One that lasts is the trial's result. */
async function runOnce(step: StepContext, commit: string, { files }: Trial, alone: boolean): Promise<TrialResult> {
  try {
    const { passed, command, output } = await runInFreshClone(step, commit, { alone, testFiles: files });
    if (passed) return { outcome: "passed", output: "" };
    return { outcome: command === "setup_command" ? "not_run" : "failed", output: outputToKeep(step.pipeline, output) };
  } catch (error) {
    if (error instanceof LastingError) return { outcome: "not_run", output: error.message };
    throw error;
  }
}
