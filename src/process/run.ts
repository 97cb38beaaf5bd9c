import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { Readable } from "node:stream";
import { messageOf } from "../domain/errors.ts";
import { startCountdown } from "./countdown.ts";
import type { Environment } from "./environment.ts";
import { readLines } from "./lines.ts";
import { ProcessTree, TREE_VARIABLE } from "./tree.ts";

export interface ProcessRequest {
  argv: readonly string[];
  directory: string;
  /** The whole environment: nothing of ours is inherited. */
  env: Environment;
  /** Standard input stays open for as long as a stream does. */
  input?: string | Readable;
  signal: AbortSignal;
  timeoutMs: number;
  /** How long the process may print nothing. */
  idleTimeoutMs?: number;
  onLine(stream: "stdout" | "stderr", line: string): void;
  /** Asks the program to exit through its own protocol. It gets `ASKED_EXIT_MS` before the first signal. */
  askToExit?(): void;
}

export type Ending =
  | { kind: "exited"; code: number }
  | { kind: "signalled"; signal: string }
  | { kind: "timeout" }
  | { kind: "idle" }
  | { kind: "stopped" }
  | { kind: "unstartable"; reason: string };

/** How long to keep reading pipes that a process we couldn't kill still holds open. */
const DRAIN_MS = 250;
/** With the grace after SIGTERM and the drain, this leaves a stopped program gone within three seconds. */
const ASKED_EXIT_MS = 750;

/**
 * Runs a program in a process group of its own, so that Ctrl-C in the terminal does not reach it. When this settles,
 * the program and all that it started have ended. It rejects only with what `onLine` threw.
 */
export async function runProcess(request: ProcessRequest): Promise<Ending> {
  if (request.signal.aborted) return { kind: "stopped" };
  const [program = "", ...args] = request.argv;
  const treeId = randomUUID();
  if (program === "" || request.argv.some((part) => part.includes("\0"))) {
    return { kind: "unstartable", reason: "the command is empty or holds a NUL character" };
  }
  let child: ChildProcessWithoutNullStreams;
  try {
    const env = { ...request.env, [TREE_VARIABLE]: treeId };
    child = spawn(program, args, { cwd: request.directory, env, detached: true });
    // Node throws some failures to start, and emits the others.
    if (child.pid === undefined) throw (await once(child, "error"))[0];
  } catch (error) {
    return { kind: "unstartable", reason: whyUnstartable(request, error) };
  }
  const tree = new ProcessTree(child.pid, treeId, isBubblewrap(program));
  // A program may exit without reading its input. Its exit status is more useful than the broken pipe.
  child.stdin.on("error", () => {});
  if (typeof request.input === "object") request.input.pipe(child.stdin);
  else child.stdin.end(request.input);

  let finish: (ending: Ending) => void = () => {};
  const firstEnding = new Promise<Ending>((resolve) => {
    finish = resolve;
  });
  const stop = (): void => finish({ kind: "stopped" });
  request.signal.addEventListener("abort", stop);
  child.once("exit", (code, signal) =>
    finish(code === null ? { kind: "signalled", signal: String(signal) } : { kind: "exited", code }),
  );
  const total = startCountdown(request.timeoutMs, () => finish({ kind: "timeout" }));
  const idle = startCountdown(request.idleTimeoutMs ?? Infinity, () => finish({ kind: "idle" }));

  let thrown: { error: unknown } | undefined;
  let lines = 0;
  let firstLine = "";
  const read = (name: "stdout" | "stderr"): Promise<void> =>
    readLines(child[name].on("data", idle.restart), (line) => {
      if (++lines === 1) firstLine = line;
      try {
        if (!thrown) request.onLine(name, line);
      } catch (error) {
        thrown = { error };
        stop();
      }
    });
  const output = Promise.all([read("stdout"), read("stderr")]);

  const ending = await firstEnding;
  total.cancel();
  idle.cancel();
  request.signal.removeEventListener("abort", stop);
  if (request.askToExit && ending.kind !== "exited" && ending.kind !== "signalled") {
    request.askToExit();
    // This rejects when the time is up, and then the signals take over.
    await once(child, "exit", { signal: AbortSignal.timeout(ASKED_EXIT_MS) }).catch(() => {});
  }
  await tree.end();

  const closePipes = (): void => {
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
  };
  // The immediate lets a busy event loop read what is already in the pipes.
  const drain = setTimeout(() => setImmediate(closePipes), DRAIN_MS);
  await output;
  clearTimeout(drain);
  closePipes();
  if (thrown) throw thrown.error;
  const refused = isBubblewrap(program) && ending.kind === "exited" && ending.code === 1 && lines === 1;
  const reason = refused && startFailure(firstLine);
  return reason ? { kind: "unstartable", reason } : ending;
}

function whyUnstartable({ argv, directory }: ProcessRequest, error: unknown): string {
  const code = error instanceof Error && "code" in error ? error.code : undefined;
  if (!existsSync(directory)) return `the folder ${directory} does not exist`;
  if (code === "ENOENT") return `${argv[0]} was not found`;
  if (code === "EACCES") return `${argv[0]} is not executable`;
  return `${argv[0]} gave ${code ?? messageOf(error)}`;
}

/** Completes a sentence whose subject is the program: "The check …". */
export function describeEnding(ending: Ending): string {
  switch (ending.kind) {
    case "exited":
      return `exited with status ${ending.code}`;
    case "signalled":
      return `was ended by ${ending.signal}`;
    case "timeout":
      return "timed out";
    case "idle":
      return "timed out after printing nothing for too long";
    case "stopped":
      return "was stopped";
    case "unstartable":
      return `could not be started: ${ending.reason}`;
  }
}

function isBubblewrap(program: string): boolean {
  return basename(program) === "bwrap";
}

/** bubblewrap reports its own failure in one line, and exits with status 1 before the program prints anything. */
function startFailure(onlyLine: string): string | undefined {
  const [, missing, problem] = /^bwrap: (?:execvp (.*): No such file or directory|(.*))$/.exec(onlyLine) ?? [];
  if (missing) return `${missing} was not found in the sandbox`;
  return problem && `the sandbox says "${problem}"`;
}
