import { stageLabel } from "../domain/labels.ts";
import { isStage } from "../domain/rules/stages.ts";
import type { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";
import { type Sharing, shareUnpushed, workspaceOf } from "./unpushed.ts";

const LATE_LABEL_MS = 3_600_000;

/** A run with no end belongs to a process that died. Its edits are kept, and it counts as no attempt. */
export async function closeInterruptedRun(
  pipeline: Sharing & Pick<Pipeline, "machine">,
  journal: Journal,
): Promise<void> {
  const run = journal.state.runs.at(-1);
  if (!run || run.end) return;
  // Another machine's edits are out of reach, and what this one's workspace holds is older than the unpushed commit.
  const here = run.role === "implement" && (run.machine ?? pipeline.machine) === pipeline.machine;
  const commit = here ? await workspaceOf(pipeline, journal).salvage() : undefined;
  if (commit !== undefined) await shareUnpushed(pipeline, journal, commit);
  await journal.append({ type: "run_finished", run: run.run, result: { kind: "stopped" }, usage: {}, commit });
}

/** In a fleet, a stalled worker may add the label of its unfinished move later. Don't mistake it for a person's edit. */
export async function expectLateLabel({ machine, forge, settings, clock }: Pipeline, journal: Journal): Promise<void> {
  const { place, stay } = journal.state;
  if (machine === undefined || !stay.forgeBehind || !isStage(place)) return;
  const label = stageLabel(settings.label_prefix, place);
  await journal.append({ type: "label_in_doubt", label, by: await forge.self(), until: clock.now() + LATE_LABEL_MS });
}
