import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { LastingError, messageOf, UserError } from "../domain/errors.ts";
import type { Revision } from "../ports/workspace.ts";
import { findOnPath } from "../process/paths.ts";
import { usesLfs } from "./attributes.ts";
import { findCheckout } from "./checkout.ts";
import { type GitOptions, readConfig } from "./git.ts";
import { specialEntries } from "./history.ts";
import { type Mirror, UNCONFIGURED } from "./mirror.ts";
import { type Address, type Source, transfer, withAddress } from "./source.ts";

/** The one filter that we run. Git starts it only for a path that names it. */
export const LFS_FILTER = { "filter.lfs.process": "git-lfs filter-process", "filter.lfs.required": "true" };

const IDS_PER_PUSH = 500;

/** Settings that make the filter use the mirror's files, and never a server from a workspace's `.lfsconfig`. */
export function offlineLfs(mirror: Mirror): Record<string, string> {
  return { ...LFS_FILTER, "lfs.url": pathToFileURL(mirror.path).href };
}

export function assertLfsInstalled(): void {
  if (findOnPath("git-lfs", process.env.PATH)) return;
  throw new LastingError(
    "This repository uses Git LFS, and git-lfs is not on PATH. Install it, as with `sudo apt install git-lfs`.",
  );
}

/** Brings the commit's LFS files into the mirror. */
export async function fetchLfsFiles(source: Source, { commit, base }: Revision, signal?: AbortSignal): Promise<void> {
  if (!(await usesLfs(source.mirror, commit))) return;
  assertLfsInstalled();
  await withAddress(source, async (address) =>
    download(source, commit, await lfsOptions(source, address, base, signal)),
  );
}

async function download(source: Source, commit: string, options: GitOptions): Promise<void> {
  try {
    await transfer(source.mirror, ["lfs", "fetch", "forge", commit], options);
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof LastingError) throw error;
    const missing = (await filesIn(source.mirror, commit)).filter(({ id }) => !isStored(source.mirror, id));
    const paths = missing.slice(0, 10).map(({ path }) => path);
    const fix = source.checkout ? `Run \`git lfs fetch\` in ${source.checkout}.` : "Push them to the LFS server.";
    const absent = source.checkout !== undefined || /Object does not exist/i.test(messageOf(error));
    const message = `Some LFS files could not be fetched. ${fix} They are: ${paths.join(", ")}. ${messageOf(error)}`;
    throw absent ? new LastingError(message) : new UserError(message);
  }
}

/** Uploads the LFS files that the commit adds to the base. No hook runs, so a push does not do this by itself. */
export async function pushLfsFiles(source: Source, { commit, base }: Revision, signal?: AbortSignal): Promise<void> {
  const { mirror } = source;
  if (!(await usesLfs(mirror, commit))) return;
  const known = new Set((await filesIn(mirror, base)).map(({ id }) => id));
  const ids = (await filesIn(mirror, commit))
    .map(({ id }) => id)
    .filter((id) => !known.has(id) && isStored(mirror, id));
  for (let start = 0; start < ids.length; start += IDS_PER_PUSH) {
    const args = ["lfs", "push", "--object-id", "forge", ...ids.slice(start, start + IDS_PER_PUSH)];
    await withAddress(source, async (address) =>
      transfer(mirror, args, await lfsOptions(source, address, base, signal)),
    );
  }
}

async function filesIn(mirror: Mirror, commit: string): Promise<{ id: string; path: string }[]> {
  const { stdout } = await mirror.git(["lfs", "ls-files", "--long", commit]);
  return [...stdout.matchAll(/^(\w{64}) . (.*)$/gm)].map(([, id = "", path = ""]) => ({ id, path }));
}

function isStored(mirror: Mirror, id: string): boolean {
  return existsSync(join(mirror.path, "lfs", "objects", id.slice(0, 2), id.slice(2, 4), id));
}

async function lfsOptions(
  { mirror, checkout }: Source,
  { url, env }: Address,
  base: string,
  signal: AbortSignal | undefined,
): Promise<GitOptions> {
  const file = (await specialEntries(mirror, base)).find(({ path }) => path === ".lfsconfig");
  const keys = "^lfs\\.(url|pushurl|fetchinclude|fetchexclude)$";
  const own = file ? await readConfig(keys, { gitDir: mirror.path, env: UNCONFIGURED }, ["--blob", file.id]) : [];
  const config = {
    "remote.forge.url": url,
    // Fetch every file, whatever the user's own include and exclude patterns say.
    ...{ "lfs.fetchinclude": "", "lfs.fetchexclude": "" },
    ...{ "lfs.fetchrecentalways": "false", "lfs.locksverify": "false" },
    ...Object.fromEntries(own),
  };
  if (checkout === undefined) return { config: { ...config, "lfs.storage": join(mirror.path, "lfs") }, env, signal };
  // The local forge pushes only to the user's own repository. The receiving side inherits our `-c` settings, so
  // `lfs.storage` cannot be set here, and a global one must not be read.
  const { gitDir } = await findCheckout(checkout);
  const store = pathToFileURL(gitDir).href;
  return {
    config: { ...config, "remote.forge.url": store, "lfs.url": store, "lfs.pushurl": store },
    env: UNCONFIGURED,
    signal,
  };
}
