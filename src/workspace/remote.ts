import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { messageOf, UserError } from "../domain/errors.ts";
import { branchOf } from "../domain/stages.ts";
import type { Heads } from "../ports/workspace.ts";
import { type GitResult, git, QUIET_GIT } from "../process/git.ts";
import { erase, readIfPresent } from "./files.ts";
import type { Mirror } from "./mirror.ts";

/** Asked afresh for each fetch and push, since a token can expire during a run. */
export type RemoteAddress = () => Promise<{ url: string; env?: Record<string, string> }>;

const FETCHED = "refs/remotes/forge";

/** git does not hand its `-c` settings on to the receiving end of a local push. */
const LOCAL_RECEIVER = [
  "git",
  ...QUIET_GIT,
  "-c receive.autogc=false -c receive.denyNonFastForwards=false -c receive.denyCurrentBranch=refuse",
  "receive-pack",
].join(" ");

const TRANSFER = {
  "http.lowSpeedLimit": "1",
  "http.lowSpeedTime": "120",
  // A lock that is held for longer than this was left by a crash.
  "core.filesRefLockTimeout": "500",
};

/** Moves commits between the mirror and the forge, with the user's own settings for proxies and certificates. */
export class Remote {
  readonly #mirror: Mirror;
  readonly #address: RemoteAddress;
  readonly #base: string;
  #last: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(mirror: Mirror, address: RemoteAddress, base: string) {
    this.#mirror = mirror;
    this.#address = address;
    this.#base = base;
  }

  /** One fetch runs at a time. Those who ask meanwhile share the next, so nobody gets news older than their question. */
  async fetch(issue: number): Promise<Heads> {
    this.#next ??= this.#last.then(() => {
      this.#next = undefined;
      return this.#fetchAll();
    });
    this.#last = this.#next.catch(() => undefined);
    await this.#next;
    const [base, branch] = await Promise.all([this.#fetched("base"), this.#fetched(branchOf(issue))]);
    if (!base) throw new UserError(`The branch "${this.#base}" could not be fetched. Check base_branch.`);
    return { base, branch };
  }

  async push(issue: number, commit: string, expected: string | undefined): Promise<boolean> {
    const ref = `refs/heads/${branchOf(issue)}`;
    const flags = ["--porcelain", "--no-follow-tags", `--force-with-lease=${ref}:${expected ?? ""}`];
    const { stdout, stderr, exitCode } = await this.#transfer("push", flags, [`${commit}:${ref}`], [1]);
    if (exitCode === 0) return true;
    if (stdout.includes("[rejected] (stale info)")) return false;
    throw new UserError(`The push of ${branchOf(issue)} was refused:\n${`${stdout}${stderr}`.trim()}`);
  }

  async #fetchAll(): Promise<void> {
    const flags = ["--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance"];
    // A pattern, unlike a name, may match nothing.
    const branches = branchOf(0).replace(/0$/, "*");
    const refspecs = [`+refs/heads/${this.#base}:${FETCHED}/base`, `+refs/heads/${branches}:${FETCHED}/${branches}`];
    try {
      await this.#transfer("fetch", flags, refspecs);
    } catch (error) {
      if (!messageOf(error).includes(".lock")) throw error;
      await this.#removeLocks();
      await this.#transfer("fetch", flags, refspecs);
    }
  }

  async #transfer(verb: "fetch" | "push", flags: string[], refspecs: string[], accept?: number[]): Promise<GitResult> {
    const [{ url, env }] = await Promise.all([this.#address(), this.#mirror.ready()]);
    const local = isAbsolute(url) || url.startsWith("file://");
    const receiver = verb === "push" && local ? [`--receive-pack=${LOCAL_RECEIVER}`] : [];
    const args = [verb, ...flags, ...receiver, "--no-recurse-submodules", "--", url, ...refspecs];
    return git(args, { gitDir: this.#mirror.path, config: TRANSFER, env, accept });
  }

  async #removeLocks(): Promise<void> {
    const folder = join(this.#mirror.path, FETCHED);
    const names = existsSync(folder) ? await readdir(folder, { recursive: true }) : [];
    const locks = names.filter((name) => name.endsWith(".lock")).map((name) => join(folder, name));
    await Promise.all([...locks, join(this.#mirror.path, "packed-refs.lock")].map(erase));
  }

  /** Refs are plain files, unless someone has run `git gc` in the mirror. */
  async #fetched(name: string): Promise<string | undefined> {
    const ref = `${FETCHED}/${name}`;
    const loose = await readIfPresent(join(this.#mirror.path, ref));
    if (loose || !existsSync(join(this.#mirror.path, "packed-refs"))) return loose?.trim();
    return (await this.#mirror.id(["rev-parse", "--verify", "--quiet", ref], { accept: [1] })) || undefined;
  }
}
