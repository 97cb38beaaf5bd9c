import type { InstructionFile } from "../../domain/instructions.ts";
import type { History } from "../../ports/workspace.ts";
import type { PlannedRun } from "./planned-run.ts";

/** The repository's instructions for this run, as the base has them. */
export function instructionsFor(repository: History, { base }: PlannedRun): Promise<readonly InstructionFile[]> {
  return repository.instructions(base);
}
