import { mkdirSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import { z } from "zod";
import { readIfPresent } from "../process/paths.ts";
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

/** A crash leaves the old record or the new. To rename over a file waits for the disk, so that leaves the main thread. */
export async function writeRecord(file: string, record: WorkspaceRecord): Promise<void> {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify(record));
  await rename(`${file}.new`, file);
}
