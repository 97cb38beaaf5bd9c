import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { hostname } from "node:os";
import { basename, isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../../process/environment.ts";
import { expandHome, userHome } from "../../process/paths.ts";
import { identityOf, readOwner } from "./home-owner.ts";

/**
 * The folder for the database, the mirror and the workspaces, shared by all worktrees of a repository. This only reads
 * what `claimHome` has recorded.
 */
export function homeOf(checkout: { root: string; gitDir: string }, env: Environment): string {
  if (env.HYDRAFLOW_HOME) return resolve(checkout.root, expandHome(env.HYDRAFLOW_HOME, userHome(env)));
  const { id } = identityOf(checkout.gitDir);
  const usual = defaultHome(checkout.gitDir, env);
  return [usual, ...stateFolders(env)].find((folder) => readOwner(folder)?.id === id) ?? usual;
}

/** Where new state goes. `id` gives a second name, for when the first is taken by a checkout that was once at this path. */
export function defaultHome(gitDir: string, env: Environment, id = ""): string {
  return join(stateRoot(env), `${projectName(gitDir)}-${digest(gitDir + id)}`);
}

/** The state folders of all the user's projects. */
export function stateFolders(env: Environment): string[] {
  try {
    return readdirSync(stateRoot(env)).map((name) => join(stateRoot(env), name));
  } catch {
    return [];
  }
}

function stateRoot(env: Environment): string {
  const xdg = env.XDG_STATE_HOME;
  return join(xdg && isAbsolute(xdg) ? xdg : join(userHome(env), ".local", "state"), "hydraflow");
}

export function projectName(gitDir: string): string {
  return basename(gitDir.replace(/\/?\.git$/, "")).replace(/[^\p{L}\p{N}._-]+/gu, "-") || "project";
}

/** The installation's id. It is the same if the state folder is recreated, and reveals neither host nor path. */
export function installationOf(home: string): string {
  return digest(`${hostname()}\n${home}`);
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 10);
}

export function databaseIn(home: string): string {
  return join(home, "hydraflow.db");
}
