import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "../config/load.ts";
import { UsageError } from "../domain/errors.ts";
import type { Settings } from "../domain/settings.ts";
import { createLocalForge } from "../forge/local/forge.ts";
import type { Clock } from "../ports/clock.ts";
import type { Forge } from "../ports/forge.ts";
import type { Log } from "../ports/log.ts";
import type { Store } from "../ports/store.ts";
import type { Repository } from "../ports/workspace.ts";
import type { Environment } from "../process/environment.ts";
import { openDatabase } from "../store/database.ts";
import { createStore } from "../store/store.ts";
import { currentBranch, findCheckout } from "../workspace/checkout.ts";
import { systemClock } from "./clock.ts";
import { homeOf, projectName } from "./home.ts";

export interface ProjectOptions {
  cwd: string;
  env: Environment;
  configFile?: string;
  repo?: string;
  log: Log;
}

/** One repository with its settings, forge and state: what every operation starts from. */
export interface Project {
  name: string;
  /** The user's checkout. */
  root: string;
  home: string;
  settings: Settings;
  env: Environment;
  log: Log;
  clock: Clock;
  store: Store;
  forge: Forge;
  base(): Promise<string>;
  openRepository(): Promise<Repository>;
  close(): Promise<void>;
}

export async function openProject({ cwd, env: given, configFile, repo, log }: ProjectOptions): Promise<Project> {
  const checkout = await findCheckout(cwd);
  const { root } = checkout;
  const { settings, warnings, env } = await loadSettings({ root, configFile, env: given });
  for (const warning of warnings) log.warn(warning);

  const home = homeOf(checkout, env);
  const database = await openDatabase(join(home, "hydraflow.db"));
  try {
    const store = createStore(database);
    const name = await localName(store, home, checkout.gitDir);
    if (repo !== undefined && repo !== name) {
      throw new UsageError(`There is no repository named "${repo}" here. This one is "${name}".`);
    }
    const base = await localBase(store, root, settings);
    const mirror = join(home, "mirror.git");
    const clock = systemClock;
    return {
      ...{ name, root, home, settings, env, log, clock, store, base },
      forge: createLocalForge({ database, repo: name, checkout: root, mirror, base, clock }),
      openRepository: async (): Promise<Repository> => {
        const { openRepository } = await import("../workspace/repository.ts");
        const remote = async (): Promise<{ url: string }> => ({ url: root });
        const workspaces = join(home, "workspaces");
        return openRepository({ mirror, workspaces, remote, base: await base(), checkout: root, settings, env });
      },
      close: () => database.close(),
    };
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** The name is remembered, so that issues follow a checkout that is moved. They never go to a different project. */
async function localName(store: Store, home: string, gitDir: string): Promise<string> {
  const first = await store.remember("checkout", gitDir);
  if (first !== gitDir && existsSync(first)) {
    throw new UsageError(`${home} holds the state of ${first}. Give this project a HYDRAFLOW_HOME of its own.`);
  }
  return projectName(first);
}

/** The branch that was checked out at first use, so that switching branches later does not redirect merges. */
async function localBase(store: Store, root: string, settings: Settings): Promise<() => Promise<string>> {
  let base = settings.base_branch ?? (await store.recall("base"));
  if (base === undefined) {
    const branch = await currentBranch(root);
    base = branch && (await store.remember("base", branch));
  }
  return async () => {
    if (base) return base;
    throw new UsageError("No branch is checked out. Check out the one to merge into, or set base_branch.");
  };
}
