import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { messageOf, UserError } from "../domain/errors.ts";
import { inTurn } from "../domain/in-turn.ts";
import { branchOf } from "../domain/stages.ts";
import type { Heads } from "../ports/workspace.ts";
import { isAt, peekRef } from "../process/refs.ts";
import { erase, writeAtomically } from "../workspace/files.ts";
import { type GitResult, git, gitLine, QUIET_GIT } from "./git.ts";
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

export const TRANSFER = {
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
  readonly #inTurn = inTurn();
  #next: Promise<void> | undefined;
  #localGitDir: string | undefined;

  constructor(mirror: Mirror, address: RemoteAddress, base: string) {
    this.#mirror = mirror;
    this.#address = address;
    this.#base = base;
  }

  async fetch(issue: number): Promise<Heads> {
    const heads = await this.#peek(issue);
    if (!heads) return this.#fetchShared(issue);
    if (this.#isTracked(issue, heads) || (await this.#inTurn(() => this.#track(issue, heads)))) return heads;
    return this.#fetchShared(issue);
  }

  async push(issue: number, commit: string, expected: string | undefined): Promise<boolean> {
    const ref = `refs/heads/${branchOf(issue)}`;
    const flags = ["--porcelain", "--no-follow-tags", `--force-with-lease=${ref}:${expected ?? ""}`];
    const { stdout, stderr, exitCode } = await this.#transfer("push", flags, [`${commit}:${ref}`], [1]);
    if (stdout.includes("[rejected] (stale info)")) return false;
    if (exitCode !== 0)
      throw new UserError(`The push of ${branchOf(issue)} was refused:\n${`${stdout}${stderr}`.trim()}`);
    if (this.#localGitDir) await this.#inTurn(async () => this.#note(branchOf(issue), commit));
    return true;
  }

  /** Where the branches are, if the forge is a folder on this machine whose refs can be read without git. */
  async #peek(issue: number): Promise<Heads | undefined> {
    const [{ url }] = await Promise.all([this.#address(), this.#mirror.ready()]);
    if (!isAbsolute(url) || !existsSync(join(url, ".git"))) return undefined;
    this.#localGitDir ??= await gitLine(["rev-parse", "--path-format=absolute", "--git-common-dir"], { cwd: url });
    const base = peekRef(this.#localGitDir, `refs/heads/${this.#base}`);
    const branch = peekRef(this.#localGitDir, `refs/heads/${branchOf(issue)}`);
    if (base.kind !== "commit" || branch.kind === "unknown") return undefined;
    return { base: base.commit, branch: branch.kind === "commit" ? branch.commit : undefined };
  }

  #isTracked(issue: number, { base, branch }: Heads): boolean {
    const at = (name: string, commit: string): boolean => isAt(this.#mirror.path, `${FETCHED}/${name}`, commit);
    return at("base", base) && (branch === undefined || at(branchOf(issue), branch));
  }

  /** Stands in for a fetch where the mirror has every object already, as after a merge of our own. */
  async #track(issue: number, heads: Heads): Promise<boolean> {
    if (this.#isTracked(issue, heads)) return true;
    const { base, branch } = heads;
    const known = this.#fetched("base");
    if (!known) return false;
    // To have the commit is not enough: a fetch that was cut short may have left it without its files.
    const walk = ["rev-list", "--quiet", "--objects", base, branch ?? base, `^${known}`, "--"];
    if ((await this.#mirror.git(walk, { accept: [128] })).exitCode !== 0) return false;
    if (base !== known) this.#note("base", base);
    if (branch) this.#note(branchOf(issue), branch);
    return true;
  }

  /** Moves a ref as a fetch would have. */
  #note(name: string, commit: string): void {
    writeAtomically(join(this.#mirror.path, FETCHED, name), `${commit}\n`);
  }

  /** One fetch runs at a time. Those who ask meanwhile share the next, so nobody gets news older than their question. */
  async #fetchShared(issue: number): Promise<Heads> {
    this.#next ??= this.#inTurn(() => {
      this.#next = undefined;
      return this.#fetchAll();
    });
    await this.#next;
    const [base, branch] = [this.#fetched("base"), this.#fetched(branchOf(issue))];
    if (!base) throw new UserError(`The branch "${this.#base}" could not be fetched. Check base_branch.`);
    return { base, branch };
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
    const shells = local ? this.#mirror.shells : undefined;
    return git(args, { gitDir: this.#mirror.path, config: TRANSFER, env, accept, shells });
  }

  async #removeLocks(): Promise<void> {
    const folder = join(this.#mirror.path, FETCHED);
    const names = existsSync(folder) ? await readdir(folder, { recursive: true }) : [];
    const locks = names.filter((name) => name.endsWith(".lock")).map((name) => join(folder, name));
    await Promise.all([...locks, join(this.#mirror.path, "packed-refs.lock")].map(erase));
  }

  #fetched(name: string): string | undefined {
    const found = peekRef(this.#mirror.path, `${FETCHED}/${name}`);
    return found.kind === "commit" ? found.commit : undefined;
  }
}
