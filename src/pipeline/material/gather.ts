import type { AttachedFile } from "../../ports/agent.ts";
import type { Pipeline } from "../pipeline.ts";
import type { PromptContext } from "../prompts/context.ts";
import { instructionsFor } from "./instructions.ts";
import type { PlannedRun } from "./planned-run.ts";

export type Sources = Pick<Pipeline, "forge" | "repository" | "settings" | "secrets">;

/** Gathers all that a run is told. The attached files exist for as long as `use` takes. */
export async function withMaterial<T>(
  { repository, settings }: Sources,
  run: PlannedRun,
  use: (context: PromptContext, files: readonly AttachedFile[]) => Promise<T>,
): Promise<T> {
  const { number, state } = run;
  return use({ number, state, settings, instructions: await instructionsFor(repository, run) }, []);
}
