import { relative, resolve } from "node:path";
import type { Role } from "../../domain/answers.ts";
import { type AgentSettings, agentSettingsFor, type Settings, withLabelSettings } from "../../domain/settings.ts";
import { findCheckout } from "../../git/checkout.ts";
import type { Agent } from "../../ports/agent.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Forge } from "../../ports/forge.ts";
import { type Log, withFields } from "../../ports/log.ts";
import type { Store } from "../../ports/store.ts";
import type { Repository } from "../../ports/workspace.ts";
import type { Environment } from "../../process/environment.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { connectForge, type ForgeContext, withOwnToken } from "./forges.ts";

/** One repository with its settings, forge and state: what every operation on an issue starts from. */
export interface Project {
  name: string;
  /** The user's checkout. */
  root: string;
  home: string;
  /** Where in `home` this repository's mirror and workspaces are. */
  folders: { mirror: string; workspaces: string };
  settings: Settings;
  /** The file given as `--config`, as a path from `root`. */
  settingsFile?: string;
  env: Environment;
  log: Log;
  clock: Clock;
  store: Store;
  forge: Forge;
  /** Why it could not be opened, if so. Every call then fails with this. */
  unusable?: string;
  base(): Promise<string>;
  /** The first call tries the machine's sandbox, and warns or throws where there is none. */
  sandbox(): Promise<Sandbox>;
  openRepository(): Promise<Repository>;
  /** `labels` are those of the issue that count for `by_label`. */
  agentFor(role: Role, labels: readonly string[]): Promise<Agent>;
  fallbackFor(role: Role, labels: readonly string[]): Promise<Agent | undefined>;
}

/** It makes no request of a remote forge. */
export async function createProject(given: ForgeContext & { configFile?: string }): Promise<Project> {
  const { settings, home, clock, store, signal } = given;
  const { path } = settings.forge;
  const checkout = path === undefined ? given.checkout : await findCheckout(resolve(given.checkout.root, path));
  const { root } = checkout;
  const env = withOwnToken(given.env, settings);
  const { name, forge, base, mirror, workspaces } = await connectForge({ ...given, checkout, env });
  const log = withFields(given.log, { repo: name });
  const context = { ...given, checkout, env, log };

  let opened: Promise<Sandbox> | undefined;
  const sandbox = (): Promise<Sandbox> => {
    opened ??= import("../../sandbox/open.ts").then(({ openSandbox }) =>
      openSandbox({ ...context, mirror: mirror.path }),
    );
    return opened;
  };
  const openRepository = async (): Promise<Repository> => {
    const options = { mirror, workspaces, server: forge.server, checkout: root, settings, env, log, sandbox, signal };
    return (await import("../../workspace/repository.ts")).openRepository({ ...options, base: await base() });
  };
  const agentOf = async (agent: AgentSettings): Promise<Agent> => {
    const { createAgent } = await import("../../agents/index.ts");
    return createAgent(agent, { root, settings, env, sandbox: await sandbox() });
  };
  const agentFor: Project["agentFor"] = (role, labels) =>
    agentOf(agentSettingsFor(withLabelSettings(settings, labels), role));
  const fallbackFor: Project["fallbackFor"] = async (role, labels) => {
    const { fallback } = agentSettingsFor(withLabelSettings(settings, labels), role);
    if (!fallback) return undefined;
    const [own, other] = [await agentFor(role, labels), await agentOf(fallback)];
    // Another model or key of the same agent may be served while this one is not, so it is paused apart.
    return other.provider === own.provider ? { ...other, provider: `${own.provider}#2` } : other;
  };
  const folders = { mirror: mirror.path, workspaces };
  const settingsFile = given.configFile && relative(root, given.configFile);
  return {
    name,
    root,
    home,
    folders,
    settings,
    settingsFile,
    env,
    log,
    clock,
    store,
    forge,
    base,
    sandbox,
    openRepository,
    agentFor,
    fallbackFor,
  };
}
