import { existsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { UserError } from "../domain/errors.ts";
import { type GitOptions, type GitResult, git, listRefs, type Refs } from "./git.ts";

/** With no configuration but the repository's own, no attribute can name a program to run. */
export const UNCONFIGURED = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };

const SAVED_REFS = "refs/hydraflow";

/** A bare repository that only the orchestrator writes. */
export class Mirror {
  readonly path: string;
  readonly #cache = new LRUCache<string, string>({
    max: 5000,
    maxSize: 8_000_000,
    sizeCalculation: (answer) => answer.length + 1,
  });

  constructor(path: string) {
    this.path = path;
  }

  /** A mirror is made by the first fetch, and made again if it was deleted. */
  get exists(): boolean {
    return ["HEAD", "objects", "refs"].every((name) => existsSync(join(this.path, name)));
  }

  get isShallow(): boolean {
    return existsSync(join(this.path, "shallow"));
  }

  /** `sampleId` is any object id of the source repository. It selects SHA-1 or SHA-256. */
  async create(sampleId: string): Promise<void> {
    this.#cache.clear();
    await mkdir(this.path, { recursive: true });
    // A `git init` that was killed leaves files that would fail every later one.
    const leftovers = ["config", "config.lock", "HEAD", "HEAD.lock"];
    await Promise.all(leftovers.map((name) => rm(join(this.path, name), { force: true })));
    await git(["init", "--quiet", "--bare", "--template=", objectFormatOf(sampleId)], {
      cwd: this.path,
      env: UNCONFIGURED,
    });
  }

  async git(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    if (!this.exists) throw new UserError(`The mirror ${this.path} is missing. The next fetch makes it again.`);
    const config = { "core.attributesFile": "/dev/null", "core.quotePath": "false", ...options.config };
    return git(args, { ...options, gitDir: this.path, config, env: { ...UNCONFIGURED, ...options.env } });
  }

  /** For commands that print one object's id. */
  async id(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.git(args, options)).stdout.trim();
  }

  /**
   * Runs a read-only command on objects named by id. Those never change, so a successful result is cached. `keep`
   * reduces long output to the part that is needed.
   */
  async query(args: readonly string[], options?: GitOptions, keep?: (stdout: string) => string): Promise<string> {
    const key = [...args, options?.input].join("\0");
    const known = this.#cache.get(key);
    if (known !== undefined) return known;
    const { stdout, exitCode } = await this.git(args, options);
    const answer = keep ? keep(stdout) : stdout;
    if (exitCode === 0) this.#cache.set(key, answer);
    return answer;
  }

  refs(...prefixes: readonly string[]): Promise<Refs> {
    return listRefs(prefixes, { gitDir: this.path, env: UNCONFIGURED });
  }

  /** Each of an issue's commits has a ref of its own, so that no later one can make it unreachable. */
  async save(issue: number, commit: string): Promise<void> {
    await this.git(["update-ref", `${savedRefs(issue)}/${commit}`, commit]);
  }

  async issuesWithSavedCommits(): Promise<number[]> {
    const names = this.exists ? (await this.refs(SAVED_REFS)).keys() : [];
    return [...new Set([...names].map((name) => Number(name.split("/")[2])))].filter(Number.isInteger);
  }

  async dropSavedCommits(issue: number): Promise<void> {
    const names = [...(await this.refs(savedRefs(issue))).keys()];
    await this.git(["update-ref", "--stdin"], { input: names.map((name) => `delete ${name}\n`).join("") });
  }

  /** Removes the lock files that a crash left. Git never removes a stale lock itself. */
  async removeLocks(): Promise<void> {
    const inRefs = (await readdir(join(this.path, "refs"), { recursive: true })).map((name) => join("refs", name));
    const locks = [...inRefs, ...(await readdir(this.path))].filter((name) => name.endsWith(".lock"));
    await Promise.all(locks.map((name) => rm(join(this.path, name), { force: true })));
  }
}

export function savedRefs(issue: number): string {
  return `${SAVED_REFS}/${issue}`;
}

/** The flag for `git init` that makes a repository for ids like this one. */
export function objectFormatOf(id: string): string {
  return `--object-format=${id.length === 64 ? "sha256" : "sha1"}`;
}
