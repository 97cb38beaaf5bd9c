import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { lstatSync, type Stats } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { LastingError, messageOf, UserError } from "../domain/errors.ts";

const run = promisify(execFile);

/** Joins a folder and a raw path, as bytes for `fs`. */
export function onDisk(directory: string, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${directory}/`), Buffer.from(path, "latin1")]);
}

/** What is at a raw path, if anything. A symbolic link there is not followed. */
export function entryAt(directory: string, path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(directory, path));
  } catch (error) {
    if (isDenied(error)) throw error;
    return undefined;
  }
}

/** Nearest first. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "." ? [] : [parent, ...parentsOf(parent)];
}

/** Whether a raw path is reached through real folders only, and so through no link that could lead elsewhere. */
export function staysInside(directory: string, path: string): boolean {
  return parentsOf(path).every((parent) => entryAt(directory, parent)?.isDirectory() ?? true);
}

/** Whether a raw path is a file or a link, as git would see it. */
export function isFileIn(directory: string, path: string): boolean {
  return staysInside(directory, path) && entryAt(directory, path)?.isDirectory() === false;
}

/** A new path beside the workspace, for files that may be the only copy of some work. Nothing deletes it. */
export async function recoveryFolder(workspace: string): Promise<string> {
  return join(await mkdtemp(`${workspace}-recovered-`), "files");
}

/** Deletes a file or folder, if it is there. A symbolic link is not followed. */
export function erase(path: string | Buffer): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

/** Like `erase`, for a large folder. Node's own `rm` would block the main thread for seconds. */
export async function eraseFolder(folder: string): Promise<void> {
  await withAccess(folder, () => run("rm", ["-rf", "--", folder], { env: plainEnvironment() })).catch(
    (error: unknown) => {
      const message = `Could not delete ${folder}. Delete it by hand. ${messageOf(error)}`;
      throw isDenied(error) ? new LastingError(message) : new UserError(message);
    },
  );
}

/** The folder to which workspaces and check folders are moved for deletion. */
export function trashBeside(workspaces: string): string {
  return join(dirname(workspaces), "trash");
}

/**
 * Moves the folder to the trash and deletes it in the background, since that can take many seconds. The hourly clean-up
 * deletes or reports whatever is left there.
 */
export async function discard(folder: string, trash: string): Promise<void> {
  const discarded = join(trash, randomUUID());
  await mkdir(trash, { recursive: true });
  await withAccess(folder, () => rename(folder, discarded));
  eraseFolder(discarded).catch(() => {});
}

/** Retries `work` after making the folder writable. Some tools leave read-only folders, as Go does for modules. */
export async function withAccess<T>(folder: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!isDenied(error)) throw error;
    // If chmod fails, the retry reports the path.
    await run("chmod", ["-R", "u+rwX", folder], { env: plainEnvironment() }).catch(() => {});
    return work();
  }
}

export function isDenied(error: unknown): boolean {
  return /permission denied/i.test(messageOf(error));
}

function plainEnvironment(): NodeJS.ProcessEnv {
  return { PATH: process.env.PATH, LC_ALL: "C" };
}
