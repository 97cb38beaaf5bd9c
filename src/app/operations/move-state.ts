import { existsSync } from "node:fs";
import { messageOf, UsageError, UserError } from "../../domain/errors.ts";
import { Mirror } from "../../git/mirror.ts";
import { shareAllUnpushed } from "../../pipeline/unpushed.ts";
import { type Database, openDatabase } from "../../store/database.ts";
import { type Moved, moveToPostgres } from "../../store/postgres/move.ts";
import { lockRun } from "../../store/run-lock.ts";
import { createStore } from "../../store/store.ts";
import { systemClock } from "../wiring/clock.ts";
import { databaseIn, installationOf } from "../wiring/home.ts";
import { gather, type InstallationOptions, locate, openInstallation } from "../wiring/installation.ts";
import { watchSecrets } from "../wiring/secrets.ts";

export interface MovedState extends Moved {
  file: string;
  repos: readonly string[];
  /** Repositories of the local forge that share the file with the ones moved. */
  leftBehind: readonly string[];
}

/** Copies this machine's SQLite state into the Postgres at `database_url`. Import it dynamically: it loads `pg`. */
export async function moveState(options: InstallationOptions): Promise<MovedState> {
  const { repo, log } = options;
  if (repo !== undefined) throw new UsageError("The state moves whole, with all its repositories. Leave out --repo.");
  const { settings, home } = await locate(options);
  const url = settings.database_url;
  if (url === undefined) throw new UsageError("Set database_url to the Postgres database that the state should go to.");

  const file = databaseIn(home);
  if (!existsSync(file)) throw new UserError(`There is no state to move: ${file} does not exist.`);
  const unlock = await lockRun(home);
  let from: Database | undefined;
  try {
    from = await openDatabase(file);
    const { repos, leftBehind } = await chooseRepositories(from, file);
    const installation = (await createStore(from).getFact("installation")) ?? installationOf(home);
    const move = { from, url, repos, installation };
    const moved = await moveToPostgres(move, { clock: systemClock, log });
    const unshared = await shareUnpushedWork(options).catch((error: unknown) => [messageOf(error)]);
    for (const problem of unshared) log.warn(`Not all unpushed work could be shared with the fleet: ${problem}`);
    return { file, repos, leftBehind, ...moved };
  } finally {
    await from?.close();
    unlock();
  }
}

/** Puts unpushed work where other machines can get it, and says what is left. `run` tries that again every hour. */
async function shareUnpushedWork(options: InstallationOptions): Promise<string[]> {
  const installation = await openInstallation(options);
  return gather(installation, async (project) => {
    if ((await new Mirror(project.folders.mirror).issuesWithSavedCommits()).length === 0) return [];
    const repository = await project.openRepository();
    const left = await shareAllUnpushed({ ...project, repo: project.name, repository, secrets: watchSecrets(project) });
    return left.map((number) => `the unpushed work of #${number} in ${project.name} stays on this machine.`);
  }).finally(() => installation.close());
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
