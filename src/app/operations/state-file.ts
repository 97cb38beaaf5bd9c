import { existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { messageOf, UsageError, UserError } from "../../domain/errors.ts";
import { ACTIONS_INSTALLATION } from "../../domain/forges.ts";
import { fold } from "../../domain/journal/fold.ts";
import { repositoriesOf } from "../../domain/settings.ts";
import { issueList } from "../../domain/text/format.ts";
import { Mirror } from "../../git/mirror.ts";
import { closeInterruptedRun } from "../../pipeline/interrupted.ts";
import { Journal } from "../../pipeline/journal.ts";
import { shareAllUnpushed } from "../../pipeline/unpushed.ts";
import { backUp } from "../../store/database.ts";
import { decrypt, encrypt } from "../../store/encrypted-copy.ts";
import { lockRun } from "../../store/run-lock.ts";
import { databaseIn } from "../wiring/home.ts";
import { type InstallationOptions, locate, openInstallation } from "../wiring/installation.ts";
import { machineOf } from "../wiring/installation-name.ts";
import type { Project } from "../wiring/project.ts";
import { watchSecrets } from "../wiring/secrets.ts";

// Carries the state from one temporary machine to the next: the database in an encrypted file, and commits on the forge.

/** Anyone who can read the file can try keys at leisure. */
const MIN_KEY_LENGTH = 16;

export type Saved = "saved" | "in_postgres";
export type Restored = "restored" | "no_file" | "unreadable" | "in_postgres";

export async function saveState(options: InstallationOptions, file: string): Promise<Saved> {
  const { home, key } = await prepare(options);
  const database = databaseIn(home);
  if (key !== undefined && !existsSync(database)) {
    throw new UserError(`There is no state to save: ${database} does not exist.`);
  }
  const unlock = await lockRun(home);
  const copy = `${database}.copy`;
  try {
    // The journal matters more, so it is saved whatever becomes of this.
    await prepareToLeave(options).catch((error: unknown) =>
      options.log.warn(`Unpushed work may be left on this machine: ${messageOf(error)}`),
    );
    if (key === undefined) return "in_postgres";
    backUp(database, copy);
    await replaceFile(resolve(options.cwd, file), encrypt(await readFile(copy), key));
    return "saved";
  } finally {
    await rm(copy, { force: true });
    unlock();
  }
}

/** A file that is missing or cannot be decrypted is no error, since issues then go on from the forge. */
export async function restoreState(options: InstallationOptions, file: string): Promise<Restored> {
  const { home, key } = await prepare(options);
  if (key === undefined) return "in_postgres";
  const [path, database] = [resolve(options.cwd, file), databaseIn(home)];
  if (!existsSync(path)) return "no_file";
  if (existsSync(database)) {
    throw new UserError(`${home} has state already, which is not replaced. Set HYDRAFLOW_HOME to an empty folder.`);
  }
  const stored = await readFile(path).catch((error: unknown) => {
    throw new UserError(`Could not read ${path} (${messageOf(error)}).`);
  });
  const plain = decrypt(stored, key);
  if (!plain) return "unreadable";
  await replaceFile(database, plain);
  return "restored";
}

/** There is no key where the state is in Postgres. */
async function prepare(options: InstallationOptions): Promise<{ home: string; key?: string }> {
  if (options.repo !== undefined) throw new UsageError("The state is carried whole. Leave out --repo.");
  const { settings, env, home } = await locate(options);
  if (repositoriesOf(settings).some((repository) => repository.settings.forge.kind === "local")) {
    throw new UsageError("The local forge's state cannot be carried, since its commits are on this machine only.");
  }
  if (settings.database_url !== undefined) return { home };
  const key = env.HYDRAFLOW_STATE_KEY?.trim() ?? "";
  if (key.length >= MIN_KEY_LENGTH) return { home, key };
  throw new UsageError(
    `Set HYDRAFLOW_STATE_KEY, which encrypts the state, to at least ${MIN_KEY_LENGTH} random characters. ` +
      "For GitHub Actions: `openssl rand -base64 32 | gh secret set HYDRAFLOW_STATE_KEY`.",
  );
}

async function prepareToLeave(options: InstallationOptions): Promise<void> {
  const installation = await openInstallation(options);
  try {
    // State that leaves its machine must not be taken for that of the machine where it arrives.
    await installation.store.getOrSetFact("installation", ACTIONS_INSTALLATION);
    for (const project of installation.projects) if (new Mirror(project.folders.mirror).exists) await rescueIn(project);
  } finally {
    await installation.close();
  }
}

/** A `run` that was killed has left edits in a workspace, and one that met an outage has left commits in the mirror. */
async function rescueIn(project: Project): Promise<void> {
  const { name: repo, store } = project;
  const machine = machineOf(project);
  const repository = await project.openRepository();
  const pipeline = { ...project, repo, repository, machine, secrets: watchSecrets(project), onAppend: (): void => {} };
  for (const { number } of await store.journals.summaries(repo)) {
    const run = fold(await store.journals.read({ repo, number })).runs.at(-1);
    if (!run || run.end || run.machine !== machine) continue;
    await closeInterruptedRun(pipeline, await Journal.open(pipeline, number));
  }
  const left = await shareAllUnpushed(pipeline);
  if (left.length > 0) throw new UserError(`that of ${issueList(left)} in ${repo}.`);
}

async function replaceFile(path: string, bytes: Buffer): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(`${path}.partial`, bytes, { mode: 0o600 });
    await rename(`${path}.partial`, path);
  } catch (error) {
    throw new UserError(`Could not write ${path} (${messageOf(error)}).`);
  }
}
