import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { UserError } from "../domain/errors.ts";
import type { ShellPool } from "../process/shell.ts";

/**
 * A crash leaves the old file or the new one. The draft's leading dot keeps git from taking it for a ref.
 * It is synchronous since, for a small file, a trip through the thread pool costs more than the call.
 */
export function writeAtomically(file: string, text: string): void {
  const draft = join(dirname(file), `.${randomUUID()}`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(draft, text);
  renameSync(draft, file);
}

/** Makes the folder hold these files and nothing else, writing only those that differ. No link is followed or kept. */
export function writeFolder(folder: string, files: ReadonlyMap<string, Buffer>): void {
  const missing = new Map([...files].map(([path, content]) => [join(folder, path), content]));
  const prune = (path: string): void => {
    const found = lstatSync(path, { throwIfNoEntry: false });
    const content = missing.get(path);
    if (found?.isDirectory() && [...missing.keys()].some((file) => file.startsWith(`${path}/`))) {
      for (const name of readdirSync(path)) prune(join(path, name));
    } else if (found?.isFile() && found.nlink === 1 && found.size === content?.length && holds(path, content)) {
      missing.delete(path);
    } else {
      rmSync(path, { recursive: true, force: true });
    }
  };
  prune(folder);
  for (const [path, content] of missing) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

function holds(file: string, content: Buffer): boolean {
  try {
    return readFileSync(file).equals(content);
  } catch {
    return false; // It has been made unreadable.
  }
}

/** Deletes a file or folder, if it is there. A symbolic link is not followed. */
export function erase(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

/** As `erase`, for a folder that may hold a whole project: Node would spend seconds of the main thread on that. */
export async function eraseFolder(shells: ShellPool, folder: string): Promise<void> {
  const env = { PATH: process.env.PATH };
  const { exitCode, stderr } = await shells.run({ argv: ["rm", "-rf", "--", folder], cwd: "/", env });
  if (exitCode !== 0) throw new UserError(`${folder} could not be deleted: ${stderr.split("\n")[0]}`);
}

/** The items of git's `-z` output. */
export function splitNul(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** Items as git's `-z` input. */
export function joinNul(items: readonly string[]): string {
  return items.map((item) => `${item}\0`).join("");
}
