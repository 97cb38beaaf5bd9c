import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "../config/load.ts";
import { UsageError, UserError } from "../domain/errors.ts";
import { type Database, openDatabase } from "../store/database.ts";
import { type Moved, moveToPostgres } from "../store/postgres/move.ts";
import { lockRun } from "../store/run-lock.ts";
import { findCheckout } from "../workspace/checkout.ts";
import { systemClock } from "./clock.ts";
import { homeOf, installationOf } from "./home.ts";
import type { InstallationOptions } from "./installation.ts";

export interface MovedState extends Moved {
  file: string;
  repos: readonly string[];
  /** Repositories of the local forge that share the file with the ones moved. */
  leftBehind: readonly string[];
}

/** Copies this machine's SQLite state into the Postgres at `database_url`. Import it dynamically: it loads `pg`. */
export async function moveState({ cwd, env: given, configFile, repo, log }: InstallationOptions): Promise<MovedState> {
  if (repo !== undefined) throw new UsageError("The state moves whole, with all its repositories. Leave out --repo.");
  const checkout = await findCheckout(cwd);
  const { settings, warnings, env } = await loadSettings({ root: checkout.root, configFile, env: given });
  for (const warning of warnings) log.warn(warning);
  const url = settings.database_url;
  if (url === undefined) throw new UsageError("Set database_url to the Postgres database that the state should go to.");

  const home = homeOf(checkout, env);
  const file = join(home, "hydraflow.db");
  if (!existsSync(file)) throw new UserError(`There is no state to move: ${file} does not exist.`);
  const unlock = await lockRun(home);
  let from: Database | undefined;
  try {
    from = await openDatabase(file);
    const { repos, leftBehind } = await chooseRepositories(from, file);
    const move = { from, url, repos, installation: installationOf(home) };
    return { file, repos, leftBehind, ...(await moveToPostgres(move, { clock: systemClock, log })) };
  } finally {
    await from?.close();
    unlock();
  }
}

async function chooseRepositories({ read }: Database, file: string): Promise<Pick<MovedState, "repos" | "leftBehind">> {
  const names = async (table: "summaries" | "local_repos"): Promise<string[]> =>
    (await read.selectFrom(table).select("repo").distinct().orderBy("repo").execute()).map(({ repo }) => repo);
  const leftBehind = await names("local_repos");
  const repos = (await names("summaries")).filter((repo) => !leftBehind.includes(repo));
  if (repos.length > 0) return { repos, leftBehind };
  if (leftBehind.length === 0) throw new UserError(`There is no state to move: ${file} holds no journal.`);
  throw new UsageError(
    `${file} holds the state of the local forge, which cannot move: it merges into this machine's checkout, and no ` +
      "other worker can reach that. A fleet needs GitHub or Gitea.",
  );
}
