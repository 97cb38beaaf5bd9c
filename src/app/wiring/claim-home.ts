import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../../domain/errors.ts";
import { gitLine } from "../../git/git.ts";
import type { Log } from "../../ports/log.ts";
import type { Environment } from "../../process/environment.ts";
import { databaseIn, defaultHome, homeOf, stateFolders } from "./home.ts";
import { identityOf, type Owner, readOwner, writeOwner } from "./home-owner.ts";

type Checkout = Pick<Owner, "gitDir" | "id" | "device" | "roots">;

/**
 * Who owns a state folder: this checkout (`own`), a checkout of the same repository that seems to have moved here
 * (`moved`), perhaps this checkout (`possible`), or another one.
 */
type Match = "own" | "moved" | "possible" | "other";

/** Finds the checkout's state folder, even after a move, and records its owner. Warns of other possible matches. */
export async function claimHome(
  checkout: { root: string; gitDir: string },
  env: Environment,
  log: Log,
): Promise<string> {
  let home = homeOf(checkout, env);
  if (env.HYDRAFLOW_HOME) return home;
  const identity = identityOf(checkout.gitDir);
  let owner = readOwner(home);
  if (owner?.id !== identity.id || owner.gitDir !== identity.gitDir || owner.roots.length === 0) {
    ({ home, owner } = await chooseHome({ ...identity, roots: await rootsOf(checkout.gitDir) }, env));
    try {
      writeOwner(home, owner);
    } catch (error) {
      throw new UserError(`Could not write in ${home} (${messageOf(error)}). Set HYDRAFLOW_HOME to a writable folder.`);
    }
  }
  for (const folder of owner.doubtful.filter((each) => isUnclaimed(each, checkout.gitDir))) {
    log.warn(
      `${folder} may hold this checkout's issues from before it was moved. ` +
        `If so, set HYDRAFLOW_HOME=${folder} in .env. Delete that folder if no checkout needs it.`,
    );
  }
  return home;
}

/** False once the folder is deleted, or is in use by another checkout. */
function isUnclaimed(home: string, gitDir: string): boolean {
  const owner = readOwner(home);
  if (!owner) return existsSync(home);
  return owner.gitDir === gitDir || !existsSync(owner.gitDir) || identityOf(owner.gitDir).id !== owner.id;
}

async function chooseHome(checkout: Checkout, env: Environment): Promise<{ home: string; owner: Owner }> {
  const usual = defaultHome(checkout.gitDir, env);
  const found: Record<Match, string[]> = { own: [], moved: [], possible: [], other: [] };
  for (const folder of stateFolders(env)) {
    const owner = readOwner(folder);
    const unrecorded = async (): Promise<Match> => (folder === usual ? "own" : matchContents(folder, checkout));
    found[owner ? await matchOwner(owner, checkout) : await unrecorded()].push(folder);
  }
  const home =
    found.own.find((folder) => readOwner(folder)?.id === checkout.id) ??
    found.own[0] ??
    (found.moved.length === 1 ? found.moved[0] : undefined) ??
    (found.possible.includes(usual) || found.other.includes(usual)
      ? defaultHome(checkout.gitDir, env, checkout.id)
      : usual);

  const before = readOwner(home);
  const replacedId = before?.gitDir === checkout.gitDir && before.id !== checkout.id ? before.id : undefined;
  const doubtful = [...found.own, ...found.moved, ...found.possible].filter((folder) => folder !== home);
  return { home, owner: { ...checkout, replacedId, doubtful } };
}

async function matchOwner(owner: Owner, checkout: Checkout): Promise<Match> {
  const sameFolder = owner.id === checkout.id || owner.replacedId === checkout.id;
  const samePath = owner.gitDir === checkout.gitDir;
  const related = overlap(owner.roots, checkout.roots);
  if (sameFolder && samePath) return "own";
  if (sameFolder || samePath) {
    return related || owner.roots.length === 0 || (await isShallow(checkout.gitDir)) ? "own" : "possible";
  }
  if (!related || (await hasAnyRoot(owner.gitDir, owner.roots))) return "other";
  // A move to another disk changes the folder's id. On the same disk, a new id means a copy or a clone.
  return owner.device === checkout.device ? "possible" : "moved";
}

/** For a folder with no record of its owner. Only the local forge keeps the checkout's path in the database. */
async function matchContents(home: string, checkout: Checkout): Promise<Match> {
  if (!existsSync(databaseIn(home))) return "other";
  const facts = (await import("../../store/peek.ts")).peekDatabase(databaseIn(home));
  if (!facts) return "other";
  const mirrors = readdirSync(home).map((name) => join(home, name, "mirror.git"));
  const roots = (await Promise.all(mirrors.map(rootsOf))).flat();
  if (roots.length === 0) return facts.checkout === undefined || existsSync(facts.checkout) ? "other" : "possible";
  if (!overlap(roots, checkout.roots)) return "other";
  if (facts.checkout === undefined) return "possible";
  return (await hasAnyRoot(facts.checkout, roots)) ? "other" : "moved";
}

/** The root commits, or none without a repository. It includes the reflog, to recognise an amended first commit. */
async function rootsOf(gitDir: string): Promise<string[]> {
  if (!existsSync(gitDir)) return [];
  const printed = await gitLine(["rev-list", "--max-parents=0", "--all", "--reflog"], { gitDir, accept: [128] });
  return printed.split("\n").filter(Boolean);
}

async function hasAnyRoot(gitDir: string, roots: readonly string[]): Promise<boolean> {
  return overlap(await rootsOf(gitDir), roots);
}

/** A shallow clone lacks the first commits, so it cannot be shown to be unrelated. */
async function isShallow(gitDir: string): Promise<boolean> {
  return (await gitLine(["rev-parse", "--is-shallow-repository"], { gitDir })) === "true";
}

function overlap(some: readonly string[], others: readonly string[]): boolean {
  return some.some((commit) => others.includes(commit));
}
