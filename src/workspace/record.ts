import { mkdirSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import { z } from "zod";
import { toRaw } from "../git/git.ts";
import { readIfPresent } from "../process/paths.ts";
import { type SetupEdit, setupEditSchema } from "./setup-edits.ts";

const recordSchema = z.object({
  /**
   * The commit checked out. Unset while we or `setup_command` write files, so that those aren't salvaged after a crash.
   */
  commit: z.string().optional(),
  /** The base at that time. */
  base: z.string().optional(),
  /** The commit for which `setup_command` last passed, or a commit that the implementer made on top of it here. */
  setUpFor: z.string().optional(),
  /** The untracked paths that `setup_command` created. */
  made: z.array(z.string()),
  /** Its edits to tracked files, and those of them that applied to the commit checked out. */
  edits: z.array(setupEditSchema),
  applied: z.array(setupEditSchema),
  /** Changed paths that could not be committed, whoever changed them. */
  refused: z.array(z.string()).default([]),
  /** The refused paths that `setup_command` changed, each with its size and modification time afterwards. */
  refusedAtSetup: z.array(z.tuple([z.string(), z.string()])).default([]),
  /** Whether the paths are raw. In format 1 they are text. */
  raw: z.boolean().default(false),
});

/** A workspace's state, stored on disk to survive restarts. Its paths are raw. */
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

/** Writes atomically. The rename waits for the disk, so it is the one asynchronous call. */
export async function writeRecord(file: string, record: WorkspaceRecord): Promise<void> {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify({ ...record, raw: true }));
  await rename(`${file}.new`, file);
}
