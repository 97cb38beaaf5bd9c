import { withLabelSettings } from "../../domain/settings.ts";
import type { Pipeline } from "../pipeline.ts";
import type { PromptContext } from "../prompts/context.ts";
import { fetchAttachments } from "./attachments.ts";
import { instructionsFor } from "./instructions.ts";
import type { PlannedRun } from "./planned-run.ts";
import { readReferences } from "./references.ts";

export type Sources = Pick<Pipeline, "repo" | "forge" | "store" | "repository" | "settings" | "secrets" | "clock">;

/** Gathers all that a run is told. The attached files exist for as long as `use` takes. */
export async function withMaterial<T>(
  sources: Sources,
  run: PlannedRun,
  use: (context: PromptContext) => Promise<T>,
): Promise<T> {
  const { repository } = sources;
  const { number, state, role } = run;
  const settings = withLabelSettings(sources.settings, state.settingLabels);
  const instructions = await instructionsFor(repository, run);
  const references = await readReferences(sources, run);
  const { files, leftOut } = await fetchAttachments(sources, run);
  return repository.lendFiles(files, (lent) =>
    use({ number, state, role, settings, instructions, references, attachments: { files: lent, leftOut } }),
  );
}
