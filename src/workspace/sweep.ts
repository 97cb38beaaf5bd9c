import { existsSync } from "node:fs";
import { lstat, readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Mirror } from "../git/mirror.ts";
import { erase, eraseFolder, trashBeside } from "./files.ts";

/** The names of our temporary folders, which a killed process leaves behind. */
const SCRATCH =
  /^hydraflow-(attachments|claude|codex|probe|run|objects|attributes|sandbox|doctor|preview)-[A-Za-z0-9]{6}$/;
const PACK_TIMEOUT_MS = 3_600_000;

function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? readdir(folder) : Promise.resolve([]);
}

/** The issues that have a workspace, or the mirror's record of one. Folders that were set aside are not among them. */
export async function issuesWithWorkspaces(mirror: string, workspaces: string): Promise<number[]> {
  const names = [...(await namesIn(workspaces)), ...(await namesIn(join(mirror, "workspaces")))];
  return [...new Set(names.flatMap((name) => /^(?:issue-)?(\d+)$/.exec(name)?.[1] ?? []).map(Number))];
}

export async function emptyTrash(workspaces: string): Promise<void> {
  const trash = trashBeside(workspaces);
  await Promise.all((await namesIn(trash)).map((name) => eraseFolder(join(trash, name))));
}

/**
 * Whether the mirror was last packed before `time`. If so, or on the first call, this records now as the last packing.
 */
export async function claimPackingIfDue(mirror: string, time: number): Promise<boolean> {
  const stamp = join(mirror, "last-packed");
  const last = (await stat(stamp).catch(() => undefined))?.mtimeMs;
  if (last !== undefined && last >= time) return false;
  await writeFile(stamp, "");
  return last !== undefined;
}

/**
 * Runs `git gc`, pruning unreachable objects older than `time`. Newer ones may belong to a trial merge or a workspace's
 * index.
 */
export async function packMirror(mirror: Mirror, time: number): Promise<void> {
  const config = { "repack.writeBitmaps": "false", "pack.threads": "1", "gc.writeCommitGraph": "false" };
  const args = ["gc", "--quiet", "--cruft", `--prune=${new Date(time).toISOString()}`];
  await mirror.git(args, { config, timeoutMs: PACK_TIMEOUT_MS });
}

/** Deletes this user's scratch folders in `folder` that have not changed since `time`. */
export async function removeScratch(folder: string, time: number): Promise<void> {
  for (const name of (await namesIn(folder)).filter((each) => SCRATCH.test(each))) {
    const found = await lstat(join(folder, name)).catch(() => undefined);
    if (found?.isDirectory() && found.uid === process.getuid?.() && found.mtimeMs < time)
      await erase(join(folder, name));
  }
}
