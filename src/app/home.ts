import { createHash } from "node:crypto";
import { homedir, hostname } from "node:os";
import { basename, isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../process/environment.ts";

/** The folder for the database, the mirror and the workspaces. All worktrees of one repository share it. */
export function homeOf(checkout: { root: string; gitDir: string }, env: Environment): string {
  const user = env.HOME || homedir();
  if (env.HYDRAFLOW_HOME) return resolve(checkout.root, env.HYDRAFLOW_HOME.replace(/^~(?=$|\/)/, user));
  const xdg = env.XDG_STATE_HOME;
  const state = xdg && isAbsolute(xdg) ? xdg : join(user, ".local", "state");
  return join(state, "hydraflow", `${projectName(checkout.gitDir)}-${digest(checkout.gitDir)}`);
}

export function projectName(gitDir: string): string {
  return basename(gitDir.replace(/\/?\.git$/, "")).replace(/[^\p{L}\p{N}._-]+/gu, "-") || "project";
}

/** Stays the same if the state folder is deleted and made again, and gives away neither host nor path. */
export function installationOf(home: string): string {
  return digest(`${hostname()}\n${home}`);
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 10);
}

export function databaseIn(home: string): string {
  return join(home, "hydraflow.db");
}
