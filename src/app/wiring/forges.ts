import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import type { RemoteOptions } from "../../forge/options.ts";
import { type RateBudgets, REMOTE_FORGES } from "../../forge/remote.ts";
import { currentBranch } from "../../git/checkout.ts";
import { type Committer, readCommitter } from "../../git/commit.ts";
import { Mirror } from "../../git/mirror.ts";
import type { Forge } from "../../ports/forge.ts";
import { withFields } from "../../ports/log.ts";
import type { Store } from "../../ports/store.ts";
import type { Database } from "../../store/database.ts";
import { projectName } from "./home.ts";
import { identityOf, readOwner } from "./home-owner.ts";

type RemoteContext = Pick<RemoteOptions, "env" | "log" | "clock" | "signal" | "longestWaitMs"> & {
  settings: Settings;
  /** Shared by the repositories of one process, so that those on one token keep to one rate budget. */
  budgets?: RateBudgets;
};

export interface ForgeContext extends RemoteContext {
  /** Set for an entry of `repos`. */
  name?: string;
  checkout: { root: string; gitDir: string };
  home: string;
  /** Holds the mirror and the workspaces in place of `home`. */
  scratch?: string;
  /** Absent in a fleet. */
  database: Database | undefined;
  store: Store;
}

interface Connection {
  name: string;
  forge: Forge;
  base(): Promise<string>;
  mirror: Mirror;
  workspaces: string;
}

/** The forge that the settings name. Each has folders of its own, since their issue numbers overlap. */
export async function connectForge(context: ForgeContext): Promise<Connection> {
  const { settings, home, scratch = home } = context;
  const folders = (name: string): Pick<Connection, "mirror" | "workspaces"> => ({
    mirror: new Mirror(join(scratch, name, "mirror.git")),
    workspaces: join(scratch, name, "workspaces"),
  });
  const remoteName = context.name ?? settings.forge.repo ?? "";
  const remote = await connectRemote({ ...context, log: withFields(context.log, { repo: remoteName }) });
  if (remote?.server) {
    const { server } = remote;
    const base = async (): Promise<string> => settings.base_branch ?? server.defaultBranch();
    return {
      name: remoteName,
      forge: remote,
      base,
      ...folders(`${settings.forge.kind}-${remoteName.replace("/", "+")}`),
    };
  }

  const { database, clock, checkout } = context;
  if (!database) throw new Error("The local forge needs SQLite.");
  const { createLocalForge } = await import("../../forge/local/forge.ts");
  const [name, base] = [context.name ?? (await localName(context)), await localBase(context)];
  const place = folders(context.name === undefined ? "local" : `local-${name.replace("/", "+")}`);
  const committer = (): Promise<Committer> => readCommitter(checkout.root, settings, context.env);
  const { mirror } = place;
  const forge = createLocalForge({ database, repo: name, checkout: checkout.root, mirror, base, committer, clock });
  return { name, forge, base, ...place };
}

/** Undefined where the settings name the local forge. It touches no state, and makes no request. */
export async function connectRemote({
  settings,
  env,
  log,
  clock,
  signal,
  longestWaitMs,
  budgets,
}: RemoteContext): Promise<Forge | undefined> {
  const { kind, repo = "", api_url: apiUrl } = settings.forge;
  if (kind === "local") return undefined;
  const { createForge } = await REMOTE_FORGES[kind]();
  const { label_prefix: labelPrefix } = settings;
  return createForge({ repo, apiUrl, labelPrefix, env, log, clock, signal, longestWaitMs }, budgets);
}

/** With `forge.token_env`, that variable alone says who the pipeline is on this forge. */
export function withOwnToken(env: RemoteOptions["env"], { forge }: Settings): RemoteOptions["env"] {
  if (forge.token_env === undefined) return env;
  const token = env[forge.token_env];
  if (!token) throw new UsageError(`${forge.token_env} is not set, and should hold the token for ${forge.repo}.`);
  return { ...env, HYDRAFLOW_TOKEN: token, HYDRAFLOW_APP_ID: undefined, HYDRAFLOW_APP_KEY: undefined };
}

/** The name is remembered, so that issues follow a checkout that is moved. They never go to a different project. */
async function localName({ store, home, checkout }: ForgeContext): Promise<string> {
  const first = await store.getOrSetFact("checkout", checkout.gitDir);
  const owner = readOwner(home);
  const path = owner?.gitDir ?? first;
  if (path !== checkout.gitDir && existsSync(path) && owner?.id !== identityOf(checkout.gitDir).id) {
    throw new UsageError(`${home} holds the state of ${path}. Give this project a HYDRAFLOW_HOME of its own.`);
  }
  return projectName(first);
}

/** The branch that was checked out at first use, so that switching branches later does not redirect merges. */
async function localBase({ name, store, checkout, settings }: ForgeContext): Promise<Connection["base"]> {
  const key = name === undefined ? "base" : `base:${name}`;
  let base = settings.base_branch ?? (await store.getFact(key));
  if (base === undefined) {
    const branch = await currentBranch(checkout.root);
    base = branch && (await store.getOrSetFact(key, branch));
  }
  return async () => {
    if (base) return base;
    throw new UsageError("No branch is checked out. Check out the one to merge into, or set base_branch.");
  };
}
