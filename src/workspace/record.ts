import { mkdirSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import { z } from "zod";
import { toRaw } from "../git/git.ts";
import { readIfPresent } from "../process/paths.ts";
import { type SetupEdit, setupEditSchema } from "./setup-edits.ts";

const recordSchema = z.object({
  /** What was checked out. Unset while we or `setup_command` write files, so that a crash salvages none of that. */
  commit: z.string().optional(),
  /** The base at that time. */
  base: z.string().optional(),
  /** The commit for which `setup_command` last passed, or what the implementer has made of that commit here. */
  setUpFor: z.string().optional(),
  /** The untracked paths that it made. */
  made: z.array(z.string()),
  /** Its changes to tracked files, and those of them that fitted the commit checked out. */
  edits: z.array(setupEditSchema),
  applied: z.array(setupEditSchema),
  /** Changed paths that could not be committed, whoever changed them. */
  refused: z.array(z.string()).default([]),
  /** Those that `setup_command` changed, each with the size and time that it left. */
  refusedAtSetup: z.array(z.tuple([z.string(), z.string()])).default([]),
  /** Whether the paths are raw. In format 1 they are text. */
  raw: z.boolean().default(false),
});

/** What the orchestrator remembers of a workspace across restarts. Its paths are raw. */
export type WorkspaceRecord = Omit<z.infer<typeof recordSchema>, "raw">;

export const EMPTY_RECORD: WorkspaceRecord = { made: [], edits: [], applied: [], refused: [], refusedAtSetup: [] };

/** Undefined if it is missing or damaged: either way the workspace is made again. */
export function readRecord(file: string): WorkspaceRecord | undefined {
  const text = readIfPresent(file);
  if (text === undefined) return undefined;
  try {
    const { raw, ...record } = recordSchema.parse(JSON.parse(text));
    if (raw) return record;
    const convert = (edits: SetupEdit[]): SetupEdit[] => edits.map((edit) => ({ ...edit, path: toRaw(edit.path) }));
    return { ...record, made: record.made.map(toRaw), edits: convert(record.edits), applied: convert(record.applied) };
  } catch {
    return undefined;
  }
}

/** A crash leaves the old record or the new. To rename over a file waits for the disk, so that leaves the main thread. */
export async function writeRecord(file: string, record: WorkspaceRecord): Promise<void> {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify({ ...record, raw: true }));
  await rename(`${file}.new`, file);
}
