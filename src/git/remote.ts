import { createHash } from "node:crypto";
import { isAbsolute } from "node:path";
import { LRUCache } from "lru-cache";
import { mutex } from "../domain/async.ts";
import { BRANCH_PREFIX, type Branches } from "../domain/branches.ts";
import { BaseMissing, messageOf, UserError } from "../domain/errors.ts";
import type { Heads, SharedCommits } from "../ports/workspace.ts";
import { blockingBranchError, listBranches } from "./blocking-branch.ts";
import { gitFailure } from "./failures.ts";
import { fromRaw, type GitOptions, git, listRefs, QUIET_GIT, type Refs, toRaw } from "./git.ts";
import { graceAfter, type WithGrace } from "./grace.ts";
import { pushLfsFiles } from "./lfs.ts";
import { savedRefs } from "./mirror.ts";
import { followPartialClone } from "./partial-clone.ts";
import { type Address, fetchInto, type Source, transfer, withAddress } from "./source.ts";

const FETCHED = "refs/remotes/forge";
const TAGS = "refs/tags";

/** git does not hand its `-c` settings on to the receiving end of a local push. */
const LOCAL_RECEIVER = [
  "git",
  ...QUIET_GIT,
  "-c receive.autogc=false -c receive.denyNonFastForwards=false -c receive.denyCurrentBranch=refuse",
  "receive-pack",
].join(" ");

/** Moves commits between the mirror and the forge. */
export class Remote {
  readonly #source: Source;
  readonly #base: string;
  readonly #signal: AbortSignal | undefined;
  readonly #withGrace: WithGrace;
  readonly #mutex = mutex();
  #next: { others: Set<string>; done: Promise<void> } | undefined;
  #fetched: Refs = new Map();
  readonly #pushed = new LRUCache<string, string>({ max: 1000 });
  #prepared = false;

  constructor(source: Source, base: string, signal: AbortSignal | undefined) {
    this.#source = source;
    this.#base = base;
    this.#signal = signal;
    this.#withGrace = graceAfter(signal);
  }

  /** As of the last fetch. */
  get tags(): Refs {
    return new Map([...this.#fetched].filter(([name]) => name.startsWith(`${TAGS}/`)));
  }

  /** One fetch runs at a time. Callers that arrive during it share the next, so none gets refs from before its call. */
  async fetch({ base, head }: Branches): Promise<Heads> {
    this.#next ??= this.#queueFetch();
    const { others, done } = this.#next;
    for (const name of [base, head]) if (!this.#isAlwaysFetched(name)) others.add(name);
    await done;
    const baseCommit = this.#fetched.get(this.#refOf(base));
    if (!baseCommit) throw new BaseMissing(base);
    return { base: baseCommit, branch: this.#fetched.get(this.#refOf(head)) };
  }

  /** Fetches a commit that may be on no branch, such as a merged pull request's head. The forge may no longer have it. */
  fetchCommit(commit: string): Promise<void> {
    return this.#mutex(() =>
      withAddress(this.#source, ({ url, env }) =>
        fetchInto(this.#source.mirror, url, [commit], { env, signal: this.#signal, accept: [1, 128] }),
      ),
    );
  }

  async push({ base, head }: Branches, commit: string, expected: string | undefined): Promise<boolean> {
    const ref = `refs/heads/${head}`;
    const flags = ["--porcelain", `--force-with-lease=${ref}:${expected ?? ""}`];
    await this.#pushLfsFiles(commit, base, this.#signal);
    const { stdout, stderr, exitCode } = await this.#push(flags, `${commit}:${ref}`, {
      accept: [1],
      signal: this.#signal,
    });
    if (stdout.includes("[rejected] (stale info)")) return false;
    if (exitCode !== 0) {
      // The server's own words are on standard error, and come first so that a shortened message keeps them.
      const printed = `${stderr}${stdout}`.trim();
      throw (await blockingBranchError(this.#source, head, printed, this.#signal)) ?? gitFailure("push", printed);
    }
    this.#pushed.set(toRaw(ref), commit);
    return true;
  }

  /**
   * On refs outside `refs/heads`, which a forge shows nobody and starts no workflow for. The mirror uses the same names.
   * A process that is stopping still shares its work, unless the forge hangs.
   */
  get sharedCommits(): SharedCommits {
    const { mirror } = this.#source;
    return {
      patches: async (base, commit) => {
        const format = ["--format=", "--diff-merges=first-parent", "--patch", "--text", "--find-renames"];
        return (await mirror.git(["log", ...format, `${base}..${commit}`, "--"])).stdout;
      },
      share: (issue, commit) =>
        this.#withGrace(async (signal) => {
          await this.#pushLfsFiles(commit, this.#base, signal);
          await this.#push(["--quiet"], `${commit}:${savedRefs(issue)}/${commit}`, { signal });
        }),
      obtain: (issue) =>
        this.#mutex(() =>
          withAddress(this.#source, async ({ url, env }) => {
            await this.#prepare(url, env);
            // With the pattern alone, a proxy's answer would pass for a forge that has nothing.
            const refspecs = [`+${savedRefs(issue)}/*:${savedRefs(issue)}/*`, `refs/heads/${this.#base}`];
            await fetchInto(mirror, url, refspecs, {
              env,
              signal: this.#signal,
            });
          }),
        ),
      // Pruning against a pattern that matches nothing here deletes all that it matches there.
      drop: (issue) =>
        this.#withGrace((signal) =>
          this.#push(["--quiet", "--prune"], `refs/none/*:${savedRefs(issue)}/*`, { signal }),
        ),
    };
  }

  async #pushLfsFiles(commit: string, base: string, signal?: AbortSignal): Promise<void> {
    const ref = this.#refOf(base);
    // The last fetch may have been another issue's, which did not ask for this base.
    const known = this.#fetched.get(ref) ?? (await this.#source.mirror.refs(ref)).get(ref);
    if (known === undefined) throw new BaseMissing(base);
    await pushLfsFiles(this.#source, { commit, base: known }, signal);
  }

  #push(flags: readonly string[], refspec: string, options?: GitOptions): ReturnType<typeof transfer> {
    return withAddress(this.#source, ({ url, env }) => {
      const receiver = isAbsolute(url) || url.startsWith("file://") ? [`--receive-pack=${LOCAL_RECEIVER}`] : [];
      const args = ["push", ...flags, ...receiver, "--no-follow-tags", "--no-recurse-submodules", "--", url, refspec];
      return transfer(this.#source.mirror, args, { ...options, env });
    });
  }

  #queueFetch(): { others: Set<string>; done: Promise<void> } {
    const others = new Set<string>();
    const done = this.#mutex(() => {
      this.#next = undefined;
      return withAddress(this.#source, (address) => this.#fetchAll(address, [...others]));
    });
    return { others, done };
  }

  /** Fetches the project's base, the branches that the pipeline names, the tags, and these other branches. */
  async #fetchAll({ url, env }: Address, others: readonly string[]): Promise<void> {
    const { mirror, checkout } = this.#source;
    const names = [this.#base, `${BRANCH_PREFIX}*`, ...others].map((name) => `refs/heads/${name}`);
    // Listing the checkout's refs costs a fraction of a fetch, and usually shows that there is nothing to fetch.
    const listed =
      checkout && mirror.exists && !mirror.isShallow ? await listRefs([...names, TAGS], { cwd: checkout }) : undefined;
    if (listed && this.#prepared && this.#holds(listed)) {
      this.#fetched = new Map([...listed].map(([name, id]) => [this.#nameInMirror(name), id]));
      return;
    }
    const refspecs = [
      `+refs/heads/${this.#base}:${this.#refOf(this.#base)}`,
      // These are patterns, since git fails on a plain name that the forge does not have.
      `+refs/heads/${BRANCH_PREFIX}*:${FETCHED}/${BRANCH_PREFIX}*`,
      ...others.map((name) => `+refs/heads/${name}*:${this.#refOf(name)}*`),
      `+${TAGS}/*:${TAGS}/*`,
    ];
    await this.#prepare(url, env);
    await fetchInto(mirror, this.#source.promisor ?? url, refspecs, { env, signal: this.#signal }, ["--prune"]).catch(
      async (error: unknown) => {
        throw messageOf(error).includes("couldn't find remote ref") ? await this.#whyNoBase({ url, env }) : error;
      },
    );
    this.#fetched = await mirror.refs(FETCHED, TAGS);
  }

  /** Git reads a proxy's answer, if that is one line or none, as a repository with no branches. */
  async #whyNoBase(address: Address): Promise<UserError> {
    const branches = this.#source.checkout ? undefined : await listBranches(address, this.#signal);
    if (!branches || (branches.length > 0 && !branches.includes(this.#base))) return new BaseMissing(this.#base);
    return new UserError(
      `The server showed git no branch "${this.#base}". Either the repository is empty, or a proxy answered in its place.`,
    );
  }

  /** Whether every one of these refs of the forge is where we last fetched it or pushed it to. */
  #holds(refs: Refs): boolean {
    return [...refs].every(([name, id]) =>
      [this.#fetched.get(this.#nameInMirror(name)), this.#pushed.get(name)].includes(id),
    );
  }

  #isAlwaysFetched(branch: string): boolean {
    return branch === this.#base || branch.startsWith(BRANCH_PREFIX);
  }

  /** Where the mirror keeps a branch. Other names are hashed, so that a stale `release` cannot block `release/2`. */
  #refOf(branch: string): string {
    if (branch === this.#base) return `${FETCHED}/base`;
    if (branch.startsWith(BRANCH_PREFIX)) return `${FETCHED}/${toRaw(branch)}`;
    return `${FETCHED}/other/${createHash("sha1").update(branch).digest("hex")}`;
  }

  #nameInMirror(rawRef: string): string {
    return rawRef.startsWith(`${TAGS}/`) ? rawRef : this.#refOf(fromRaw(rawRef.slice("refs/heads/".length)));
  }

  /** Makes the mirror if it is missing. One that holds nothing yet may have the wrong object format. */
  async #prepare(url: string, env: Address["env"]): Promise<void> {
    const { mirror, checkout } = this.#source;
    if (this.#prepared && mirror.exists) return;
    if (!mirror.exists || (await mirror.refs()).size === 0) {
      const args = ["ls-remote", "--", url, `refs/heads/${this.#base}`];
      const [id] = /^\w+/.exec((await git(args, { cwd: "/", env, signal: this.#signal })).stdout) ?? [];
      if (!id) throw await this.#whyNoBase({ url, env });
      await mirror.create(id);
    }
    this.#source.promisor = checkout && (await followPartialClone(mirror, checkout, this.#base, this.#signal));
    this.#pushed.clear();
    this.#prepared = true;
  }
}
