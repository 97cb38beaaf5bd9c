import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "../../config/load.ts";
import { databaseUrlIn, salvageStoreSettings } from "../../config/salvage.ts";
import { FILE } from "../../config/settings-file.ts";
import { assertNoStraySettings } from "../../config/stray-settings.ts";
import { messageOf, UsageError } from "../../domain/errors.ts";
import { findCheckout } from "../../git/checkout.ts";
import { gitLine } from "../../git/git.ts";
import type { Store } from "../../ports/store.ts";
import { isRunLocked } from "../../store/run-lock.ts";
import { claimHome } from "./claim-home.ts";
import { systemClock } from "./clock.ts";
import { databaseIn } from "./home.ts";
import type { InstallationOptions } from "./installation.ts";
import { lastStore, storeName } from "./last-store.ts";

type Checkout = Awaited<ReturnType<typeof findCheckout>>;

interface Place {
  home: string;
  databaseUrl: string | undefined;
  /** The settings are broken or missing, so they may have lost what they said of the store. */
  doubtful: boolean;
}

const NAME_THE_STORE = "Correct the settings, or name a fleet's database in the variable HYDRAFLOW_DATABASE_URL.";

/**
 * Opens the store and no repository, so it works while the settings are half edited, with a warning.
 * It refuses where it cannot tell which store is meant: a write to the wrong one would seem to succeed.
 */
export async function openStoreAlone(options: InstallationOptions): Promise<{ store: Store; close(): Promise<void> }> {
  const { cwd, configFile, log, clock = systemClock } = options;
  const checkout = await findCheckout(cwd);
  if (configFile === undefined) assertNoStraySettings(checkout.root, cwd);
  const place = await findPlace(checkout, options);
  if (!options.env.HYDRAFLOW_DATABASE_URL?.trim()) await assertUsualStore(place, checkout, configFile);

  if (place.databaseUrl !== undefined) {
    const { openPostgresStore } = await import("../../store/postgres/index.ts");
    return openPostgresStore(place.databaseUrl, { clock, log });
  }
  const [{ openDatabase }, { createStore }] = await Promise.all([
    import("../../store/database.ts"),
    import("../../store/store.ts"),
  ]);
  const database = await openDatabase(databaseIn(place.home));
  return { store: createStore(database), close: () => database.close() };
}

async function findPlace(checkout: Checkout, options: InstallationOptions): Promise<Place> {
  const { configFile, encoding, log } = options;
  const { root } = checkout;
  const loaded = await loadSettings({ root, configFile, encoding, env: options.env }).catch((error: unknown) => {
    log.warn(messageOf(error));
  });
  if (!loaded) return salvagePlace(checkout, options);

  const missing = configFile === undefined && !existsSync(join(root, FILE));
  for (const warning of loaded.warnings) log.warn(warning);
  const home = await claimHome(checkout, loaded.env, log);
  return { home, databaseUrl: loaded.settings.database_url, doubtful: missing };
}

async function salvagePlace(checkout: Checkout, options: InstallationOptions): Promise<Place> {
  const { env, log } = options;
  const { home: folder, databaseUrl: url } = await salvageStoreSettings({ ...options, root: checkout.root });
  if (url.kind === "garbled") throw unknownStore(`${url.where} seems to name a database, but is not valid`);
  if (folder.kind === "garbled" && url.kind !== "set") throw unknownStore(`${folder.where} is not valid`);

  const home = await claimHome(checkout, folder.kind === "set" ? { ...env, HYDRAFLOW_HOME: folder.value } : env, log);
  if (url.kind === "set") return { home, databaseUrl: url.value, doubtful: true };
  const unread = [url, folder].find((each) => each.kind === "unread");
  if (unread && !existsSync(databaseIn(home))) throw unknownStore(`${unread.where} cannot be read`);
  return { home, databaseUrl: undefined, doubtful: true };
}

/** Settings can lose `database_url`, or half of it, and still be read. So they are compared with what is known. */
async function assertUsualStore(
  { home, databaseUrl, doubtful }: Place,
  { root }: Checkout,
  configFile: string | undefined,
): Promise<void> {
  const [named, last] = [storeName(databaseUrl), lastStore(home)];
  if (last !== undefined) {
    const mayHaveLostUrl = doubtful && last !== storeName(undefined);
    if (last === named || !(mayHaveLostUrl || isRunLocked(home))) return;
    throw unknownStore(`the settings lead to ${named}, but the pipeline here was started on ${last}`);
  }
  if (!doubtful || databaseUrl !== undefined || configFile !== undefined) return;
  // No pipeline has run here, as on the laptop of someone who looks after a fleet.
  const committed = await gitLine(["cat-file", "blob", `HEAD:${FILE}`], { cwd: root, accept: [128] });
  if ((await databaseUrlIn(committed, FILE)).kind === "set") {
    throw unknownStore(`the settings have no database_url, but the committed ${FILE} has`);
  }
}

function unknownStore(reason: string): UsageError {
  return new UsageError(
    `Nothing was changed, since it is not clear which store is meant: ${reason}. ${NAME_THE_STORE}`,
  );
}
