import { z } from "zod";
import { readIfPresent } from "../process/paths.ts";
import { writeAtomically } from "./files.ts";
import { setupEditSchema } from "./setup-edits.ts";

const recordSchema = z.object({
  /** What was checked out. Unset while we or `setup_command` write files, so that a crash salvages none of that. */
  commit: z.string().optional(),
  /** The base for which `setup_command` last passed. */
  setUpFor: z.string().optional(),
  /** The untracked paths that it made. */
  made: z.array(z.string()),
  /** Its changes to tracked files, and those of them that fitted the commit checked out. */
  edits: z.array(setupEditSchema),
  applied: z.array(setupEditSchema),
});

/** What the orchestrator remembers of a workspace across restarts. */
export type WorkspaceRecord = z.infer<typeof recordSchema>;

/** Undefined if it is missing or damaged: either way the workspace is made again. */
export function readRecord(file: string): WorkspaceRecord | undefined {
  const text = readIfPresent(file);
  try {
    return text === undefined ? undefined : recordSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

export function writeRecord(file: string, record: WorkspaceRecord): void {
  writeAtomically(file, JSON.stringify(record));
}
