import { UserError } from "../domain/errors.ts";
import { runAlone, type ShellPool, UNSTARTABLE } from "../process/shell.ts";

export interface GitOptions {
  cwd?: string;
  gitDir?: string;
  workTree?: string;
  input?: string;
  /** The arguments of another git, which takes `input` and pipes its output to this one. */
  source?: readonly string[];
  env?: Readonly<Record<string, string>>;
  /** Settings for this call, as with `git -c`. */
  config?: Readonly<Record<string, string>>;
  /** Exit codes other than 0 that are answers, not failures. */
  accept?: readonly number[];
  /** Starts git sooner. Not for a call that may leave a program running, as a credential helper can. */
  shells?: ShellPool;
}

export interface GitResult {
  /** Exactly as printed, final newline included. */
  stdout: string;
  stderr: string;
  exitCode: number;
}

export interface Identity {
  name: string;
  email: string;
}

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

/** These say how git is installed and reaches the network. The rest could point it at another repository. */
const INHERITED = /^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|SSL_\w+|SSH\w*)$/;

/** Runs git. Any exit code but 0 and those in `accept` throws a UserError with git's own message. */
export async function git(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
  const { gitDir, workTree, input, source, shells } = options;
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_") || INHERITED.test(name));
  const place = [...(gitDir ? [`--git-dir=${gitDir}`] : []), ...(workTree ? [`--work-tree=${workTree}`] : [])];
  const config = Object.entries(options.config ?? {}).flatMap(([key, value]) => ["-c", `${key}=${value}`]);
  const command = {
    argv: ["git", "--no-pager", ...QUIET_GIT, ...config, ...place, ...args],
    cwd: options.cwd ?? workTree ?? gitDir ?? process.cwd(),
    env: {
      ...Object.fromEntries(inherited),
      LC_ALL: "C",
      GIT_TERMINAL_PROMPT: "0",
      GIT_ASKPASS: "",
      GIT_EDITOR: "true",
      GIT_OPTIONAL_LOCKS: "0",
      ...options.env,
    },
    input,
    source: source && ["git", ...QUIET_GIT, ...source],
  };
  const result = await (shells ? shells.run(command) : runAlone(command));
  const { exitCode, stdout, stderr } = result;
  if (exitCode === 0 || options.accept?.includes(exitCode)) return result;
  if (exitCode === UNSTARTABLE) {
    throw new UserError(`Could not start git in ${command.cwd}. Check that git is installed and the folder exists.`);
  }
  throw new UserError(`git ${args[0]} failed: ${stderr.trim() || stdout.trim() || `it ended with status ${exitCode}`}`);
}

/** For commands that print one value, such as a commit's id. */
export async function gitLine(args: readonly string[], options: GitOptions = {}): Promise<string> {
  return (await git(args, options)).stdout.replace(/\n$/, "");
}

/** Who the user commits as in that checkout, or HydraFlow where they have not said. */
export async function commitIdentity(checkout: string): Promise<Identity> {
  const { stdout } = await git(["config", "-z", "--get-regexp", "^user\\.(name|email)$"], {
    cwd: checkout,
    accept: [1],
  });
  const entries = stdout.split("\0").map((entry) => entry.split("\n"));
  const last = (key: string): string | undefined => entries.findLast(([name]) => name === key)?.[1]?.trim();
  return { name: last("user.name") || "HydraFlow", email: last("user.email") || "hydraflow@localhost" };
}

/** The `env` under which git commits as that identity. */
export function identityEnvironment({ name, email }: Identity): Record<string, string> {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

/** Merging without a work tree (`merge-tree --write-tree`) came with git 2.38. */
export async function assertGitVersion(): Promise<void> {
  const printed = await gitLine(["version"]);
  const [major = 0, minor = 0] = (printed.match(/\d+/g) ?? []).map(Number);
  if (major < 2 || (major === 2 && minor < 38)) {
    throw new UserError(`HydraFlow needs git 2.38 or later, and found "${printed}". Upgrade git.`);
  }
}
