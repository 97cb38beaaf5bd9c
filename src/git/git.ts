import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { LastingError, OutputTooLarge, UserError } from "../domain/errors.ts";
import { gitFailure } from "./failures.ts";

export interface GitOptions {
  cwd?: string;
  gitDir?: string;
  workTree?: string;
  input?: string;
  /**
   * Use Latin-1 (one character per byte) for input and output, so that paths that aren't UTF-8 survive. Such strings
   * are called "raw"; see `fromRaw` and `toRaw`.
   */
  raw?: boolean;
  env?: Readonly<Record<string, string | undefined>>;
  /** Settings for this call, as with `git -c`. */
  config?: Readonly<Record<string, string>>;
  /** Non-zero exit codes that are not errors. */
  accept?: readonly number[];
  /** Ends git, and rejects with the signal's reason. */
  signal?: AbortSignal;
  timeoutMs?: number;
}

export interface GitResult {
  /** Exactly as printed, final newline included. */
  stdout: string;
  stderr: string;
  exitCode: number;
}

const TIMEOUT_MS = 600_000;
const MAX_OUTPUT = 100_000_000;

/** Arguments that stop git from starting other programs, or from working on after it has exited. */
export const QUIET_GIT: readonly string[] = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "commit.gpgSign=false",
  "tag.gpgSign=false",
  "push.gpgSign=false",
  "log.showSignature=false",
  "merge.verifySignatures=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "color.ui=false",
].flatMap((setting) => ["-c", setting]);

/**
 * The only `GIT_*` variables passed on: installation and network settings. Others could point git at another
 * repository.
 */
const INHERITED = /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|ALLOW_PROTOCOL|SSL_\w+|SSH\w*)$/;

/** Runs git. Any exit code but 0 and those in `accept` throws a UserError with git's own message. */
export async function git(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  options.signal?.throwIfAborted();
  const result = await start(args, options);
  const { exitCode, stdout, stderr } = result;
  if (exitCode === 0 || options.accept?.includes(exitCode)) return result;
  throw gitFailure(args[0] ?? "", stderr.trim() || stdout.trim() || `it ended with status ${exitCode}`);
}

function start(args: readonly string[], options: GitOptions): Promise<GitResult> {
  const { gitDir, workTree, signal, timeoutMs = TIMEOUT_MS } = options;
  const cwd = options.cwd ?? workTree ?? gitDir ?? process.cwd();
  const place = [...(gitDir ? [`--git-dir=${gitDir}`] : []), ...(workTree ? [`--work-tree=${workTree}`] : [])];
  const config = Object.entries(options.config ?? {}).flatMap(([key, value]) => ["-c", `${key}=${value}`]);
  const encoding = options.raw ? "latin1" : "utf8";
  // Detached, since Ctrl-C goes to the terminal's process group and must not cut a merge in half.
  const child = spawn("git", ["--no-pager", ...QUIET_GIT, ...config, ...place, ...args], {
    cwd,
    env: environment(options.env),
    detached: true,
  });

  let end: (reason: unknown) => void;
  const stop = (): void => end(signal?.reason);
  const timer = setTimeout(
    () => end(new UserError(`git ${args[0]} took over ${timeoutMs / 1000} seconds.`)),
    timeoutMs,
  );
  signal?.addEventListener("abort", stop);
  return new Promise<GitResult>((resolve, reject) => {
    let ended: { reason: unknown } | undefined;
    end = (reason) => {
      ended ??= { reason };
      // The whole group, so that ssh and git's own helpers go too. On SIGTERM git removes its locks.
      if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGTERM");
      child.stdout.destroy();
      child.stderr.destroy();
    };
    child.on("error", (error) => reject(startFailure(error, cwd)));
    let [stdout, stderr] = ["", ""];
    child.stdout.setEncoding(encoding).on("data", (text: string) => {
      stdout += text;
      if (stdout.length > MAX_OUTPUT) end(new OutputTooLarge(`git ${args[0]} printed over ${MAX_OUTPUT / 1e6} MB.`));
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr += text;
    });
    child.on("close", (code) => (ended ? reject(ended.reason) : resolve({ stdout, stderr, exitCode: code ?? -1 })));
    // Git may exit without reading its input. Its exit status is more useful than the broken pipe.
    child.stdin.on("error", () => {}).end(options.input ?? "", encoding);
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  });
}

function startFailure({ code }: NodeJS.ErrnoException, cwd: string): UserError {
  // A missing folder gives the same code, and the next attempt may make it again.
  if (code === "ENOENT" && existsSync(cwd))
    return new LastingError("Could not start git. Install it, and put it on PATH.");
  return new UserError(`Could not start git in ${cwd} (${code}). Check that git is installed and the folder exists.`);
}

function environment(own: GitOptions["env"]): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_") || INHERITED.test(name));
  return {
    ...Object.fromEntries(inherited),
    LC_ALL: "C",
    GIT_TERMINAL_PROMPT: "0",
    GIT_ASKPASS: "",
    GIT_EDITOR: "true",
    GIT_OPTIONAL_LOCKS: "0",
    ...own,
  };
}

/** For commands that print one value, such as a commit's id. */
export async function gitLine(args: readonly string[], options: GitOptions = {}): Promise<string> {
  return (await git(args, options)).stdout.replace(/\n$/, "");
}

/** The settings whose names match, as `git config` reads them. `from` may name a file or a blob to read instead. */
export async function readConfig(
  pattern: string,
  options: GitOptions,
  from: readonly string[] = [],
): Promise<[key: string, value: string][]> {
  const { stdout } = await git(["config", "-z", ...from, "--get-regexp", pattern], { ...options, accept: [1] });
  return splitNul(stdout).map((entry) => {
    const [key = "", ...value] = entry.split("\n");
    return [key, value.join("\n")];
  });
}

/** The id that each ref holds, by its full, raw name. */
export type Refs = ReadonlyMap<string, string>;

export async function listRefs(patterns: readonly string[], options: GitOptions): Promise<Refs> {
  const { stdout } = await git(["for-each-ref", "--format=%(refname) %(objectname)", ...patterns], {
    ...options,
    raw: true,
  });
  return new Map([...stdout.matchAll(/^([^ ]+) (\w+)$/gm)].map(([, name = "", id = ""]) => [name, id]));
}

/** The items of git's `-z` output. */
export function splitNul(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** Items as git's `-z` input. */
export function joinNul(items: readonly string[]): string {
  return items.map((item) => `${item}\0`).join("");
}

/** Decodes a raw string as UTF-8, for display. */
export function fromRaw(raw: string): string {
  return Buffer.from(raw, "latin1").toString();
}

export function toRaw(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** Merging without a work tree (`merge-tree --write-tree`) came with git 2.38. */
export async function assertGitVersion(): Promise<void> {
  const printed = await gitLine(["version"]);
  const [major = 0, minor = 0] = (printed.match(/\d+/g) ?? []).map(Number);
  if (major < 2 || (major === 2 && minor < 38)) {
    throw new LastingError(`HydraFlow needs git 2.38 or later, and found "${printed}". Upgrade git.`);
  }
}
