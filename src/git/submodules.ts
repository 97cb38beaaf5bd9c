import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { mutex } from "../domain/async.ts";
import { isAbort, LastingError, messageOf, UserError } from "../domain/errors.ts";
import type { Revision } from "../ports/workspace.ts";
import { fromRaw, type GitOptions, git, readConfig } from "./git.ts";
import { commonAncestor, GITLINK, gitlinks, specialEntries } from "./history.ts";
import { Mirror, UNCONFIGURED } from "./mirror.ts";
import { type Address, fetchInto, type Source, withAddress } from "./source.ts";

/** A gitlink in a commit, with the URL from the base's `.gitmodules`. `base` is the submodule's commit in the base. */
export interface Submodule extends Revision {
  name: string;
  /** A raw path, relative to the parent repository. */
  path: string;
  /** As `.gitmodules` has it. */
  url: string;
  source: Source;
}

/** An entry of `.gitmodules`. */
interface Declaration {
  name: string;
  path: string;
  url?: string;
  update?: string;
}

const FETCHED_REFS = "refs/kept";

/** The submodules of one repository, at any depth. Each address has a mirror of its own, inside the repository's. */
export class Submodules {
  readonly #top: Source;
  readonly #userSettings: () => Promise<Readonly<Record<string, string>>>;
  readonly #mirrors = new Map<string, Mirror>();
  readonly #mutex = mutex();

  /** `userSettings` are those by which the user allows protocols and rewrites addresses. */
  constructor(top: Source, userSettings: () => Promise<Readonly<Record<string, string>>>) {
    this.#top = top;
    this.#userSettings = userSettings;
  }

  /** The submodules that a recursive clone would check out. One with no URL in the base stays an empty folder. */
  async of(parent: Source, { commit, base }: Revision): Promise<Submodule[]> {
    const links = await gitlinks(parent.mirror, commit);
    if (links.length === 0) return [];
    // The base may have moved or dropped a submodule since the commit left it.
    const bases = [...new Set([base, (await commonAncestor(parent.mirror, commit, base)) ?? base])];
    const declared = (await Promise.all(bases.map((each) => declaredIn(parent.mirror, each)))).flat();
    const found: Submodule[] = [];
    for (const { path, id } of links) {
      const entry = declared.find((each) => each.path === fromRaw(path));
      if (!entry?.url || entry.update === "none") continue;
      const source = await this.#sourceOf(parent, entry.path, entry.url);
      found.push({ name: entry.name, url: entry.url, path, commit: id, base: entry.commit ?? id, source });
    }
    return found;
  }

  /** Brings that commit of the submodule into its mirror. */
  fetch(submodule: Submodule, commit: string, signal?: AbortSignal): Promise<void> {
    return this.#mutex(async () => {
      const { mirror, checkout } = submodule.source;
      if (!mirror.exists) await mirror.create(commit);
      if ((await mirror.refs(`${FETCHED_REFS}/${commit}`)).size > 0) return;
      // The local forge's base may point to a commit that only the user has, and their copy needs no login.
      if (checkout && (await succeeds(fetchCommit(mirror, checkout, commit, { signal })))) return;
      await this.#withRemote(submodule, signal, (url, options) => fetchCommit(mirror, url, commit, options));
    });
  }

  /** Checks that the submodule's remote is reachable, without downloading anything. */
  async probe(submodule: Submodule, signal: AbortSignal): Promise<void> {
    if (submodule.source.checkout) return;
    await this.#withRemote(submodule, signal, (url, options) =>
      git(["ls-remote", "--", url, "HEAD"], { ...options, cwd: "/" }),
    );
  }

  async #withRemote(
    { source, path, url }: Submodule,
    signal: AbortSignal | undefined,
    use: (url: string, options: GitOptions) => Promise<unknown>,
  ): Promise<void> {
    try {
      await withAddress(source, async (address) => {
        // As in `git submodule`: an address from a repository gets only the protocols that are allowed always.
        const env = { ...address.env, GIT_PROTOCOL_FROM_USER: "0" };
        await use(address.url, { signal, config: await this.#userSettings(), env });
      });
    } catch (error) {
      if (isAbort(error)) throw error;
      const protocol = /transport '(\w+)' not allowed/.exec(messageOf(error))?.[1];
      const fix = protocol
        ? `If you trust that address, run \`git config protocol.${protocol}.allow always\` in your checkout.`
        : "Check that its commit is pushed there, and that you, or the forge's token, may read it.";
      const message = `The submodule ${fromRaw(path)} could not be fetched from ${url}. ${fix} ${messageOf(error)}`;
      const lasts = protocol !== undefined || error instanceof LastingError || messageOf(error).includes("not our ref");
      throw lasts ? new LastingError(message) : new UserError(message);
    }
  }

  async #sourceOf(parent: Source, path: string, declaredUrl: string): Promise<Source> {
    const url = /^\.\.?\//.test(declaredUrl) ? resolveRelative(await upstreamOf(parent), declaredUrl) : declaredUrl;
    const key = createHash("sha256").update(url).digest("hex").slice(0, 16);
    const mirror = this.#mirrors.get(key) ?? new Mirror(join(this.#top.mirror.path, "modules", `${key}.git`));
    this.#mirrors.set(key, mirror);
    const copy = parent.checkout && join(parent.checkout, path);
    return {
      mirror,
      address: async () => addressOn(await this.#top.address(), url),
      checkout: copy && existsSync(join(copy, ".git")) ? copy : undefined,
    };
  }
}

async function declaredIn(mirror: Mirror, commit: string): Promise<(Declaration & { commit?: string })[]> {
  const entries = await specialEntries(mirror, commit);
  const file = entries.find(({ path }) => path === ".gitmodules");
  return (file ? await readGitmodules(mirror, ["--blob", file.id]) : []).map((declared) => ({
    ...declared,
    commit: entries.find(({ path, mode }) => mode === GITLINK && fromRaw(path) === declared.path)?.id,
  }));
}

/** `from` is `git config`'s flag for a blob or a file. */
export async function readGitmodules(mirror: Mirror, from: readonly string[]): Promise<Declaration[]> {
  const options = { gitDir: mirror.path, env: UNCONFIGURED };
  const settings = new Map(await readConfig("^submodule\\.", options, ["--no-includes", ...from]));
  return [...settings].flatMap(([key, path]) => {
    const name = /^submodule\.(.*)\.path$/.exec(key)?.[1];
    if (name === undefined) return [];
    return { name, path, url: settings.get(`submodule.${name}.url`), update: settings.get(`submodule.${name}.update`) };
  });
}

/**
 * Also fetches branches and tags, as a clone would. The commit's ref is written last, and marks the fetch as complete.
 */
async function fetchCommit(mirror: Mirror, url: string, commit: string, options: GitOptions): Promise<void> {
  await fetchInto(mirror, url, ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"], options, [
    "--prune",
  ]);
  await fetchInto(mirror, url, [`+${commit}:${FETCHED_REFS}/${commit}`], options);
}

function succeeds(action: Promise<void>): Promise<boolean> {
  return action.then(
    () => true,
    () => false,
  );
}

/** The URL against which a relative submodule URL is resolved. */
async function upstreamOf({ checkout, address }: Source): Promise<string> {
  const [origin] = checkout ? await readConfig("^remote\\.origin\\.url$", { cwd: checkout }) : [];
  return origin?.[1] ?? (await address()).url;
}

function resolveRelative(parent: string, relative: string): string {
  if (isAbsolute(parent)) return join(parent, relative);
  const [, host = "", path = ""] = /^(\w+:\/\/[^/]*\/|[^/:]+:|)(.*)$/.exec(parent) ?? [];
  return host + join(path, relative);
}

/** A submodule on the forge's own server is fetched over HTTP with the forge's token, even if its URL is for SSH. */
export function addressOn(forge: Address, url: string): Address {
  if (!forge.env || !URL.canParse(forge.url)) return { url };
  const server = new URL("..", forge.url);
  const [, host, path] = /^ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/(.*)$/.exec(asSshUrl(url)) ?? [];
  const reached = host === server.hostname ? `${server.href}${path}` : url;
  return reached.startsWith(server.href) ? { url: reached, env: forge.env } : { url };
}

function asSshUrl(url: string): string {
  return url.replace(/^([^/:]+):(?!\/\/)\/?/, "ssh://$1/");
}
