import { stageLabel } from "../domain/labels.ts";
import { isStage } from "../domain/rules/stages.ts";
import type { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";
import { shareDraft } from "./unpushed.ts";

const DOUBT_MS = 3_600_000;

/** A run with no end belongs to a process that died. Its edits are kept, and it counts as no attempt. */
export async function closeInterruptedRun(pipeline: Pipeline, journal: Journal): Promise<void> {
  const run = journal.state.runs.at(-1);
  if (!run || run.end) return;
  // Another machine's edits are out of reach, and what this one's workspace holds is older than the draft.
  const here = run.role === "implement" && (run.machine ?? pipeline.machine) === pipeline.machine;
  const commit = here ? await pipeline.repository.workspace(journal.number).salvage() : undefined;
  if (commit !== undefined) await shareDraft(pipeline, journal, commit);
  await journal.append({ type: "run_finished", run: run.run, result: { kind: "stopped" }, usage: {}, commit });
}

/** In a fleet, a move left half made may be a frozen worker's. Its label, when it comes late, is no person's move. */
export async function doubtInterruptedMove(
  { machine, forge, settings, clock }: Pipeline,
  journal: Journal,
): Promise<void> {
  const { place, forge: known } = journal.state;
  if (machine === undefined || !known.behind || !isStage(place)) return;
  const label = stageLabel(settings.label_prefix, place);
  await journal.append({ type: "label_in_doubt", label, by: await forge.self(), until: clock.now() + DOUBT_MS });
}
