import { isDeepStrictEqual } from "node:util";
import { LastingError, messageOf } from "../domain/errors.ts";
import type { ForgeServer } from "../ports/forge-server.ts";
import { type GitOptions, type GitResult, git } from "./git.ts";
import type { Mirror } from "./mirror.ts";

/** Where a repository is. `env` authenticates git to the forge. */
export interface Address {
  url: string;
  env?: Readonly<Record<string, string>>;
}

/** The repository or one of its submodules: our mirror of it, and where that is filled from. */
export interface Source {
  mirror: Mirror;
  /** Asked afresh for each fetch and push, since a token can expire during a run. */
  address(): Promise<Address>;
  /** On the local forge, the user's own checkout of it. */
  checkout?: string;
  /** Set, by the first fetch, where that is a partial clone: the mirror's remote for it. */
  promisor?: string;
}

/** Without a server, the checkout is the forge. */
export function sourceOf(
  mirror: Mirror,
  checkout: string,
  server: Pick<ForgeServer, "gitAddress"> | undefined,
): Source {
  return server
    ? { mirror, address: () => server.gitAddress() }
    : { mirror, address: async () => ({ url: checkout }), checkout };
}

/** Runs git commands at the source's address. If they are refused and its token has since been replaced, it tries that. */
export async function withAddress<T>(source: Source, use: (address: Address) => Promise<T>): Promise<T> {
  const first = await source.address();
  try {
    return await use(first);
  } catch (error) {
    if (!(error instanceof LastingError) || !first.env) throw error;
    const second = await source.address().catch(() => first);
    if (isDeepStrictEqual(second, first)) throw error;
    return use(second);
  }
}

const TRANSFER = {
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": "120",
  // A lock that is held for longer than this was left by a crash.
  "core.filesRefLockTimeout": "500",
};
/** Enough for the first fetch of a very large repository. */
const TRANSFER_TIMEOUT_MS = 3_600_000;

/** Runs a git command that reaches another repository, with the user's own settings for proxies and certificates. */
export function transfer(mirror: Mirror, args: readonly string[], options: GitOptions): Promise<GitResult> {
  const config = { ...TRANSFER, ...options.config };
  return git(args, { ...options, gitDir: mirror.path, config, timeoutMs: TRANSFER_TIMEOUT_MS });
}

/** Only one may run at a time in a mirror, so a lock that it meets is taken for a crash's. */
export async function fetchInto(
  mirror: Mirror,
  from: string,
  refspecs: readonly string[],
  options: GitOptions,
  flags: readonly string[] = [],
): Promise<void> {
  const quiet = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules"];
  // From a shallow clone this takes as much history as it has, also after the user has deepened it.
  const depth = mirror.isShallow ? "--unshallow" : "--update-shallow";
  const args = ["fetch", ...quiet, depth, ...flags, "--", from, ...refspecs];
  try {
    await transfer(mirror, args, options);
  } catch (error) {
    if (!messageOf(error).includes(".lock")) throw error;
    await mirror.removeLocks();
    await transfer(mirror, args, options);
  }
}
