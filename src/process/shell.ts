import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { Socket } from "node:net";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { UserError } from "../domain/errors.ts";
import type { Environment } from "./environment.ts";

export interface ShellCommand {
  argv: readonly string[];
  cwd: string;
  /** The whole environment, less the names that a shell cannot hold. */
  env: Environment;
  input?: string;
  /** A program that takes `input`, and whose output `argv` reads in its place. Only `argv` has a say in the status. */
  source?: readonly string[];
}

export interface ShellResult {
  stdout: string;
  stderr: string;
  /** As a shell gives it: `UNSTARTABLE` without the program or the folder, and above 128 after a signal. */
  exitCode: number;
}

export const UNSTARTABLE = 127;
const MAX_OUTPUT = 100_000_000;
const KEEP_MS = 5000;
const STATUS_DIGITS = 3;

/**
 * Node blocks for several milliseconds to start a program, and for longer the more memory it holds. A shell that is
 * already running does it in a fraction of one. Only for programs of ours that leave nothing running behind them.
 */
export class ShellPool {
  readonly #idle: { shell: Shell; expiry: NodeJS.Timeout }[] = [];

  async run(command: ShellCommand): Promise<ShellResult> {
    const shell = this.#take();
    const result = await shell.run(command);
    // The one that has waited longest is always the first.
    this.#idle.push({ shell, expiry: setTimeout(() => this.#idle.shift()?.shell.close(), KEEP_MS).unref() });
    return result;
  }

  #take(): Shell {
    const last = this.#idle.pop();
    clearTimeout(last?.expiry);
    return last?.shell.isAlive ? last.shell : new Shell();
  }
}

/** Runs a program in a shell that nothing else will use. */
export function runAlone(command: ShellCommand): Promise<ShellResult> {
  const shell = new Shell();
  return shell.run(command).finally(() => shell.close());
}

/** Runs one command at a time. It exits when its input closes, so also when we die, once that command has ended. */
class Shell {
  // Detached, since Ctrl-C goes to the terminal's process group and must not cut a merge in half.
  readonly #child: ChildProcessWithoutNullStreams = spawn("/bin/sh", [], { cwd: "/", env: {}, detached: true });

  constructor() {
    // Either failure closes the output too, and is reported from there.
    this.#child.on("error", () => {}).stdin.on("error", () => {});
    this.#child.unref();
  }

  get isAlive(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  async run(command: ShellCommand): Promise<ShellResult> {
    const { stdin, stdout, stderr } = this.#child;
    const end = randomUUID();
    try {
      this.#keepProcessAlive(true);
      stdin.write(`${scriptFor(command)}; printf %0${STATUS_DIGITS}d${end} $?; printf ${end} >&2\n`);
      const [out, err] = await Promise.all([readUpTo(stdout, end), readUpTo(stderr, end)]);
      return { stdout: out.slice(0, -STATUS_DIGITS), stderr: err, exitCode: Number(out.slice(-STATUS_DIGITS)) };
    } catch (error) {
      this.close();
      throw error;
    } finally {
      this.#keepProcessAlive(false);
    }
  }

  close(): void {
    for (const pipe of this.#child.stdio) pipe?.destroy();
  }

  #keepProcessAlive(wanted: boolean): void {
    for (const pipe of this.#child.stdio)
      if (pipe instanceof Socket && !pipe.destroyed) pipe[wanted ? "ref" : "unref"]();
  }
}

/** The brackets keep the folder and the variables to this command, and keep half a command from being run. */
function scriptFor({ argv, cwd, env, input, source }: ShellCommand): string {
  const variables = Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && /^[A-Za-z_]\w*$/.test(name) ? [`command export ${name}=${quote(value)};`] : [],
  );
  const programs = (source ? [source, argv] : [argv]).map((words) => `exec ${words.map(quote).join(" ")}`);
  const start = `cd ${quote(resolve(cwd))} || exit ${UNSTARTABLE}; ${variables.join(" ")} ${programs.join(" | ")}`;
  if (input === undefined) return `(${start}) </dev/null`;
  return `printf %b ${quote(input.replaceAll("\\", "\\\\").replaceAll("\0", "\\0000"))} 2>/dev/null | (${start})`;
}

function quote(text: string): string {
  if (text.includes("\0")) throw new UserError("A program cannot be given an argument that holds a NUL character.");
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function readUpTo(stream: Readable, end: string): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = "";
    let tail = "";
    const onClose = (): void => reject(new UserError("The shell that starts git has ended, or could not be started."));
    const onData = (chunk: string): void => {
      text += chunk;
      tail = tail.slice(-end.length) + chunk;
      if (text.length > MAX_OUTPUT) reject(new UserError(`git printed more than ${MAX_OUTPUT / 1e6} MB.`));
      if (!tail.includes(end)) return;
      stream.off("data", onData).off("close", onClose);
      resolve(text.slice(0, text.lastIndexOf(end)));
    };
    stream.setEncoding("utf8").on("data", onData).once("close", onClose);
  });
}
