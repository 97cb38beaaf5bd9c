import { join } from "node:path";
import { loadSettings } from "../config/load.ts";
import { UsageError } from "../domain/errors.ts";
import type { Settings } from "../domain/settings.ts";
import type { Clock } from "../ports/clock.ts";
import type { Forge } from "../ports/forge.ts";
import type { Log } from "../ports/log.ts";
import type { Store } from "../ports/store.ts";
import type { Repository } from "../ports/workspace.ts";
import type { Environment } from "../process/environment.ts";
import type { Sandbox } from "../process/sandbox.ts";
import { openDatabase } from "../store/database.ts";
import { createStore } from "../store/store.ts";
import { findCheckout } from "../workspace/checkout.ts";
import { systemClock } from "./clock.ts";
import { connectForge } from "./forges.ts";
import { homeOf } from "./home.ts";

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
  /** Where in `home` this repository's mirror and workspaces are. */
  folders: { mirror: string; workspaces: string };
  settings: Settings;
  env: Environment;
  log: Log;
  clock: Clock;
  store: Store;
  forge: Forge;
  base(): Promise<string>;
  /** The first call tries the machine's sandbox, and warns or throws where there is none. */
  sandbox(): Promise<Sandbox>;
  openRepository(): Promise<Repository>;
  /** Ends any wait for a forge's rate limit, so that the process can stop. */
  interrupt(): void;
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
    const clock = systemClock;
    const stopping = new AbortController();
    const context = { checkout, home, settings, env, log, clock, database, store, signal: stopping.signal };
    const { name, forge, base, mirror, workspaces } = await connectForge(context);
    if (repo !== undefined && repo.toLowerCase() !== name.toLowerCase()) {
      throw new UsageError(`There is no repository named "${repo}" here. This one is "${name}".`);
    }
    let opened: Promise<Sandbox> | undefined;
    const sandbox = (): Promise<Sandbox> => {
      opened ??= import("./sandbox.ts").then(({ openSandbox }) => openSandbox({ ...context, mirror }));
      return opened;
    };
    return {
      ...{ name, root, home, settings, env, log, clock, store, forge, base, sandbox },
      folders: { mirror, workspaces },
      openRepository: async (): Promise<Repository> => {
        const { openRepository } = await import("../workspace/repository.ts");
        const remote = async (): Promise<{ url: string }> => (await forge.server?.gitAddress()) ?? { url: root };
        return openRepository({
          mirror,
          workspaces,
          remote,
          base: await base(),
          checkout: root,
          settings,
          env,
          sandbox,
        });
      },
      interrupt: () => stopping.abort(),
      close: () => database.close(),
    };
  } catch (error) {
    await database.close();
    throw error;
  }
}
