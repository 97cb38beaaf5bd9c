import { join } from "node:path";
import { loadSettings } from "../../config/load.ts";
import { FILE } from "../../config/settings-file.ts";
import { messageOf, UsageError } from "../../domain/errors.ts";
import { repositoriesOf, type Settings } from "../../domain/settings.ts";
import { findCheckout } from "../../git/checkout.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Log } from "../../ports/log.ts";
import type { Store } from "../../ports/store.ts";
import type { Environment } from "../../process/environment.ts";
import type { Database } from "../../store/database.ts";
import type { PostgresStore } from "../../store/postgres/index.ts";
import { claimHome } from "./claim-home.ts";
import { systemClock } from "./clock.ts";
import type { ForgeContext } from "./forges.ts";
import { databaseIn } from "./home.ts";
import { createProject, type Project } from "./project.ts";
import { unusableProject } from "./unusable-project.ts";

export interface InstallationOptions {
  cwd: string;
  env: Environment;
  configFile?: string;
  /** The encoding of settings files that are not Unicode. */
  encoding?: string;
  /** Leaves out every repository but this one. */
  repo?: string;
  /** A folder for mirrors and workspaces, in place of those in the state folder, which `run` may be using. */
  scratch?: string;
  log: Log;
  clock?: Clock;
}

/** One settings file and one store, with the repositories that they serve. */
export interface Installation {
  home: string;
  /** Those at the top level, which hold for the process as a whole. */
  settings: Settings;
  source: SettingsSource;
  env: Environment;
  log: Log;
  clock: Clock;
  store: Store;
  projects: readonly Project[];
  /** Set where the store is Postgres, which other machines share. */
  fleet?: Fleet;
  /** Ends any wait for a forge, and shortens those for Postgres, so that the process can stop. */
  interrupt(): void;
  close(): Promise<void>;
}

/** Where the settings came from, for reading them again. */
interface SettingsSource {
  files: readonly string[];
  load(): Promise<{ settings: Settings }>;
  /** Set while the files differ from the settings in force, and says how. */
  warning?: string;
}

interface Fleet extends Pick<PostgresStore, "onAppend" | "ping" | "link"> {
  url: string;
}

/** Covers a limit on requests in a minute. A longer wait would keep a slot from the other repositories. */
const SHARED_SLOT_WAIT_MS = 65_000;

/** Finds the checkout, its settings and its state folder, and opens no store. */
export async function locate({
  cwd,
  env: given,
  configFile,
  encoding,
  log,
}: InstallationOptions): Promise<
  Pick<Installation, "settings" | "source" | "env" | "home"> & Pick<ForgeContext, "checkout">
> {
  const checkout = await findCheckout(cwd);
  const request = { root: checkout.root, configFile, encoding, env: given };
  const { settings, warnings, env } = await loadSettings({ ...request, cwd });
  const files = [configFile ?? join(checkout.root, FILE), join(checkout.root, ".env")];
  const source = { files, load: () => loadSettings(request) };
  for (const warning of warnings) log.warn(warning);
  return { checkout, settings, source, env, home: await claimHome(checkout, env, log) };
}

export async function openInstallation(options: InstallationOptions): Promise<Installation> {
  const { repo, configFile, scratch, log, clock = systemClock } = options;
  const { checkout, settings, source, env, home } = await locate(options);
  const repositories = repositoriesOf(settings);
  const { store, database, fleet, close } = await openStore(settings, home, clock, log);
  try {
    const stopping = new AbortController();
    const shared = { checkout, home, env, log, clock, store, database, signal: stopping.signal, budgets: new Map() };
    const chosen = repositories.filter(({ name }) => repo !== undefined && name?.toLowerCase() === repo.toLowerCase());
    const served = chosen.length > 0 ? chosen : repositories;
    const longestWaitMs = served.length > 1 ? SHARED_SLOT_WAIT_MS : undefined;
    const all = await Promise.all(
      served.map((repository) => {
        const context = { ...shared, ...repository, configFile, scratch, longestWaitMs };
        return createProject(context).catch((error: unknown) =>
          served.length > 1 ? unusableProject(context, error) : Promise.reject(error),
        );
      }),
    );
    const projects = repo === undefined ? all : [projectNamed({ projects: all }, repo)];
    if (projects.every(({ unusable }) => unusable)) {
      const reasons = projects.map(({ name, unusable }) => `${name}: ${unusable}`);
      throw new UsageError(["None of the repositories can be used.", ...reasons].join("\n"));
    }
    return {
      home,
      settings,
      source,
      env,
      log,
      clock,
      store,
      projects,
      fleet,
      interrupt(): void {
        stopping.abort();
        fleet?.link.beginStopping();
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** The name may be left out where there is only one. */
export function projectNamed({ projects }: Pick<Installation, "projects">, name: string | undefined): Project {
  const found = projects.filter((project) => name === undefined || project.name.toLowerCase() === name.toLowerCase());
  if (found[0] && found.length === 1) return found[0];
  const names = projects.map((project) => `"${project.name}"`).join(", ");
  if (name === undefined) throw new UsageError(`Say which repository with --repo: ${names}.`);
  throw new UsageError(`There is no repository named "${name}" here, only ${names}.`);
}

/** Gathers from every repository. Among several, one that cannot be read is a warning, and hides no other. */
export async function gather<Item>(
  { projects, log }: Pick<Installation, "projects" | "log">,
  read: (project: Project) => Promise<readonly Item[]>,
): Promise<Item[]> {
  const lists = projects.map((project) =>
    read(project).catch((error: unknown) => {
      if (projects.length === 1) throw error;
      log.warn(`${project.name} is left out: ${messageOf(error)}`);
      return [];
    }),
  );
  return (await Promise.all(lists)).flat();
}

async function openStore(
  settings: Settings,
  home: string,
  clock: Clock,
  log: Log,
): Promise<{ store: Store; database?: Database; fleet?: Fleet; close(): Promise<void> }> {
  const url = settings.database_url;
  if (url === undefined) {
    const [{ openDatabase }, { createStore }] = await Promise.all([
      import("../../store/database.ts"),
      import("../../store/store.ts"),
    ]);
    const database = await openDatabase(databaseIn(home));
    return { store: createStore(database), database, close: () => database.close() };
  }
  if (repositoriesOf(settings).some((repository) => repository.settings.forge.kind === "local")) {
    throw new UsageError(
      "A fleet cannot use the local forge: it merges into a checkout on one machine, which workers cannot reach. " +
        "Set `forge` to GitHub or Gitea, or remove database_url.",
    );
  }
  const { openPostgresStore } = await import("../../store/postgres/index.ts");
  const { store, close, ...fleet } = await openPostgresStore(url, { clock, log });
  return { store, fleet: { url, ...fleet }, close };
}
