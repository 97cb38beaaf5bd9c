import { existsSync } from "node:fs";
import { cp, lstat, mkdir, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { UsageError } from "../domain/errors.ts";
import { commitIdentity, gitLine, type Identity } from "../git/git.ts";
import { readIfPresent } from "../process/paths.ts";
import { erase } from "./files.ts";

/** What workspaces take over from the user's checkout. */
export interface User {
  identity: Identity;
  /** Their global excludes, then the checkout's `info/exclude`. */
  excludes: string;
}

export async function readUser(checkout: string): Promise<User> {
  const [identity, configured, local] = await Promise.all([
    commitIdentity(checkout),
    gitLine(["config", "--path", "core.excludesFile"], { cwd: checkout, accept: [1] }),
    gitLine(["rev-parse", "--git-path", "info/exclude"], { cwd: checkout }),
  ]);
  const global = configured || join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const lists = [global, local].map((file) => readIfPresent(resolve(checkout, file)));
  return { identity, excludes: `${lists.join("\n")}\n` };
}

/** The entries of `workspace.copy_files`, spelt as git lists them. */
export function pathsToCopy(checkout: string, names: readonly string[]): string[] {
  return names.map((name) => {
    const path = relative(checkout, resolve(checkout, name));
    if (isAbsolute(name) || ["", "..", ".git"].includes(path.split("/")[0] ?? "")) {
      throw new UsageError(`workspace.copy_files: "${name}" must be a relative path to a file inside the checkout.`);
    }
    return path;
  });
}

/** Drops the old copy of each file, so that `copyIn` brings today's. Folders can be large, and are only added to. */
export async function dropCopies(checkout: string, directory: string, paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    if (!existsSync(join(checkout, path))) {
      throw new UsageError(`workspace.copy_files: "${path}" is not in ${checkout}. Add it, or take it off the list.`);
    }
    const isFile = (await stat(join(checkout, path))).isFile();
    if (isFile && (await staysInside(directory, path))) await erase(join(directory, path));
  }
}

/** Nothing is overwritten, so a file that the commit tracks stays as it is there. */
export async function copyIn(checkout: string, directory: string, paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    if (!(await staysInside(directory, path))) {
      throw new UsageError(`workspace.copy_files: "${path}" lies behind a symbolic link. List its real path instead.`);
    }
    await mkdir(dirname(join(directory, path)), { recursive: true });
    await cp(await realpath(join(checkout, path)), join(directory, path), { recursive: true, force: false });
  }
}

async function staysInside(directory: string, path: string): Promise<boolean> {
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    const found = await lstat(join(directory, folder)).catch(() => undefined);
    if (found && !found.isDirectory()) return false;
  }
  return true;
}
