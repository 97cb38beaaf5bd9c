import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { ShellPool } from "../process/shell.ts";
import { erase } from "../workspace/files.ts";
import { type GitOptions, type GitResult, git } from "./git.ts";

/** With no configuration but the mirror's own, no attribute in the repository can name a program to run. */
const UNCONFIGURED = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };

/** The bare repository that only the orchestrator writes. It is made again whenever it is found missing. */
export class Mirror {
  readonly path: string;
  readonly shells = new ShellPool();
  /** Answers about commits never change, and each one remembered is a git process saved. */
  readonly #facts = new LRUCache<string, string>({
    max: 5000,
    maxSize: 8_000_000,
    sizeCalculation: (fact) => fact.length + 1,
  });
  #creating: Promise<void> | undefined;

  constructor(path: string) {
    this.path = path;
  }

  async ready(): Promise<void> {
    if (!this.#creating && !["HEAD", "objects", "refs"].every((name) => existsSync(join(this.path, name)))) {
      this.#creating = this.#create().finally(() => {
        this.#creating = undefined;
      });
    }
    await this.#creating;
  }

  async git(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    await this.ready();
    const config = { "core.attributesFile": "/dev/null", "core.quotePath": "false", ...options.config };
    const env = { ...UNCONFIGURED, ...options.env };
    return git(args, { ...options, gitDir: this.path, config, env, shells: this.shells });
  }

  /** For commands that print one object's id. */
  async id(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.git(args, options)).stdout.trim();
  }

  /** What git prints for a question about objects named by id. It is remembered, unless git says no. */
  async fact(args: readonly string[], options?: GitOptions): Promise<string> {
    await this.ready();
    const key = [...args, options?.input].join("\0");
    const known = this.#facts.get(key);
    if (known !== undefined) return known;
    const { stdout, exitCode } = await this.git(args, options);
    if (exitCode === 0) this.#facts.set(key, stdout);
    return stdout;
  }

  /** Records the answer that `fact` would get from git. */
  learn(args: readonly string[], answer: string): void {
    this.#facts.set([...args, undefined].join("\0"), answer);
  }

  /** What `learn` was told, if that is still remembered. */
  recall(args: readonly string[]): string | undefined {
    return this.#facts.get([...args, undefined].join("\0"));
  }

  async #create(): Promise<void> {
    this.#facts.clear();
    await mkdir(this.path, { recursive: true });
    // A `git init` that was killed leaves a lock that would fail every later one.
    await Promise.all(["config.lock", "HEAD.lock"].map((name) => erase(join(this.path, name))));
    // Refs are read and written as plain files.
    const env = { ...UNCONFIGURED, GIT_DEFAULT_REF_FORMAT: "files", GIT_DEFAULT_HASH: "sha1" };
    await git(["init", "--quiet", "--bare", "--template="], { cwd: this.path, env });
  }
}
