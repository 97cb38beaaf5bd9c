import { existsSync } from "node:fs";
import { lstat, readdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Mirror } from "../git/mirror.ts";
import { erase } from "./files.ts";

/** What `mkdtemp` makes of the prefixes that a run uses. A kill leaves one behind. */
const SCRATCH = /^hydraflow-(codex|objects|sandbox|doctor)-[A-Za-z0-9]{6}$/;

function namesIn(folder: string): Promise<string[]> {
  return existsSync(folder) ? readdir(folder) : Promise.resolve([]);
}

/** The issues that have a workspace, or the mirror's record of one. Folders that were set aside are not among them. */
export async function issuesWithWorkspaces(mirror: string, workspaces: string): Promise<number[]> {
  const names = [...(await namesIn(workspaces)), ...(await namesIn(join(mirror, "workspaces")))];
  return [...new Set(names.flatMap((name) => /^(?:issue-)?(\d+)$/.exec(name)?.[1] ?? []).map(Number))];
}

export async function issuesWithSavedCommits(mirror: string): Promise<number[]> {
  return (await namesIn(join(mirror, "refs", "hydraflow"))).map(Number).filter(Number.isInteger);
}

/** Lets go of the commits saved for an issue. A later `packMirror` deletes those that nothing else leads to. */
export function dropSavedCommits(mirror: string, issue: number): Promise<void> {
  return erase(join(mirror, "refs", "hydraflow", String(issue)));
}

/** Whether the mirror was last packed before `time`. A yes counts as a packing, and so does the first time of asking. */
export async function takeTurnToPack(mirror: string, time: number): Promise<boolean> {
  const stamp = join(mirror, "last-packed");
  const last = (await stat(stamp).catch(() => undefined))?.mtimeMs;
  if (last !== undefined && last >= time) return false;
  await writeFile(stamp, "");
  return last !== undefined;
}

/**
 * Packs the objects, and deletes those on no ref that were written before `time`. Later ones may be a trial merge or
 * in a workspace's index, so they stay. `git gc` would also pack the refs, which we write as plain files.
 */
export async function packMirror(path: string, time: number): Promise<void> {
  const mirror = new Mirror(path);
  const expiry = new Date(time).toISOString();
  const config = { "repack.writeBitmaps": "false", "pack.threads": "1" };
  await mirror.git(["repack", "-q", "-d", "-n", "--cruft", `--cruft-expiration=${expiry}`], { config });
  await mirror.git(["prune", `--expire=${expiry}`]);
}

/** Deletes this user's scratch folders in `folder` that have not changed since `time`. */
export async function removeScratch(folder: string, time: number): Promise<void> {
  for (const name of (await namesIn(folder)).filter((each) => SCRATCH.test(each))) {
    const found = await lstat(join(folder, name)).catch(() => undefined);
    if (found?.isDirectory() && found.uid === process.getuid?.() && found.mtimeMs < time)
      await erase(join(folder, name));
  }
}
