import { existsSync } from "node:fs";
import { cp, mkdir, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { UsageError } from "../domain/errors.ts";
import type { Settings } from "../domain/settings.ts";
import { type Committer, readCommitter, signingKeyPath } from "../git/commit.ts";
import { gitLine, readConfig, toRaw } from "../git/git.ts";
import type { Environment } from "../process/environment.ts";
import { isWithin, readIfPresent, resolveLinks, statOf } from "../process/paths.ts";
import { erase, staysInside } from "./files.ts";

/** The user's git settings that workspaces inherit. */
export interface User {
  committer: Committer;
  /** Their global excludes, then the checkout's `info/exclude`. */
  excludes: string;
}

export async function readUser(checkout: string, settings: Settings, env: Environment): Promise<User> {
  const [committer, configured, local] = await Promise.all([
    readCommitter(checkout, settings, env),
    gitLine(["config", "--path", "core.excludesFile"], { cwd: checkout, accept: [1] }),
    gitLine(["rev-parse", "--git-path", "info/exclude"], { cwd: checkout }),
  ]);
  const global = configured || join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const lists = [global, local].map((file) => readIfPresent(resolve(checkout, file)));
  return { committer, excludes: `${lists.join("\n")}\n` };
}

/** The user's `protocol.*.allow` and `url.*.insteadOf` settings, from any scope. */
export async function readTransportSettings(checkout: string, env: Environment): Promise<Record<string, string>> {
  const own = Object.fromEntries(Object.entries(env).filter(([name]) => /^GIT_CONFIG_(COUNT|KEY_|VALUE_)/.test(name)));
  const pattern = "^protocol\\.(.*\\.)?allow$|^url\\..*\\.insteadof$";
  return Object.fromEntries(await readConfig(pattern, { cwd: checkout, env: own }));
}

/** The entries of `workspace.copy_files`, spelt as git lists them. */
export function pathsToCopy(checkout: string, settings: Settings, env: Environment): string[] {
  const key = signingKeyPath(checkout, settings, env);
  return settings.workspace.copy_files.map((name) => {
    const path = relative(checkout, resolve(checkout, name));
    if (isAbsolute(name) || ["", "..", ".git"].includes(path.split("/")[0] ?? "")) {
      throw new UsageError(`workspace.copy_files: "${name}" must be a relative path to a file inside the checkout.`);
    }
    if (key && isWithin(resolveLinks(key).real, resolveLinks(join(checkout, path)).real)) {
      throw new UsageError(
        `workspace.copy_files: "${name}" would give agents git.signing_key. Keep the key elsewhere.`,
      );
    }
    return path;
  });
}

/**
 * Deletes the old copy of each file, so that `copyIn` refreshes it. Folders can be large, so they are only added to.
 */
export async function dropCopies(checkout: string, directory: string, paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    const isFile = statOf(join(checkout, path))?.isFile();
    if (isFile && staysInside(directory, toRaw(path))) await erase(join(directory, path));
  }
}

/** Nothing is overwritten, so a file that the commit tracks stays as it is there. */
export async function copyIn(checkout: string, directory: string, paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    if (!existsSync(join(checkout, path))) {
      throw new UsageError(`workspace.copy_files: "${path}" is not in ${checkout}. Add it, or take it off the list.`);
    }
    if (!staysInside(directory, toRaw(path))) {
      throw new UsageError(`workspace.copy_files: "${path}" lies behind a symbolic link. List its real path instead.`);
    }
    await mkdir(dirname(join(directory, path)), { recursive: true });
    await cp(await realpath(join(checkout, path)), join(directory, path), { recursive: true, force: false });
  }
}
