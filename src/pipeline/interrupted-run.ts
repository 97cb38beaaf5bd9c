import { shareDraft } from "./drafts.ts";
import type { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";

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
