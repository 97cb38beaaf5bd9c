import { readdirSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { readIfPossible } from "./paths.ts";
import { Watchdog } from "./watchdog.ts";

/** Every descendant inherits this variable, which identifies those that leave the process group, as daemons do. */
export const TREE_VARIABLE = "PROCESS_TREE_ID";

const GRACE_MS = 1500;
const POLL_MS = 10;
const SHORT_RUN_MS = 1000;

/** Shared by all runs, since starting a process holds up the main thread for several milliseconds. */
const watchdog = new Watchdog();

/** A process that leads a group of its own, and all that it starts. */
export class ProcessTree {
  readonly #leader: number;
  readonly #marker: string;
  readonly #isWrapper: boolean;
  /** Unknown where there is no `/proc`; only the group can be followed there. */
  readonly #startedAt: number | undefined;
  readonly #createdAt = performance.now();

  /** A wrapper (bubblewrap) kills everything inside it when it exits, so it gets no SIGTERM itself. */
  constructor(leader: number, id: string, isWrapper: boolean) {
    this.#isWrapper = isWrapper;
    this.#leader = leader;
    this.#marker = `${TREE_VARIABLE}=${id}`;
    this.#startedAt = readStatus(leader)?.startedAt;
    watchdog.watch(leader);
  }

  /** Sends SIGTERM to every process, then SIGKILL. Returns at once if none is left. */
  async end(): Promise<void> {
    if (!(await this.#endWith("SIGTERM", GRACE_MS))) await this.#endWith("SIGKILL", GRACE_MS);
    watchdog.release(this.#leader);
  }

  async #endWith(signal: NodeJS.Signals, timeoutMs: number): Promise<boolean> {
    const deadline = performance.now() + timeoutMs;
    let signalled = new Set<number>();
    // In a wrapper, also skip processes started after the first SIGTERM: they are the program's clean-up.
    const isSkipped = (target: number): boolean =>
      this.#isWrapper && signal === "SIGTERM" && (target === this.#leader || signalled.size > 0);
    for (let left = this.#survivors(); left.size > 0; left = this.#survivors()) {
      if (performance.now() > deadline) return false;
      for (const target of left) {
        if (!signalled.has(target) && !isSkipped(target)) send(target, signal);
      }
      signalled = new Set([...signalled, ...left]);
      await delay(POLL_MS);
    }
    return true;
  }

  /**
   * Targets for `kill`: the group as a negative number (in a wrapper, each member), and each process that left the
   * group.
   */
  #survivors(): Set<number> {
    const group = -this.#leader;
    if (this.#startedAt === undefined) return new Set(send(group, 0) ? [group] : []);
    const targets = new Set<number>();
    for (const pid of this.#candidates()) {
      const status = readStatus(pid);
      if (!status || status.zombie || status.startedAt < this.#startedAt) continue;
      if (status.group === this.#leader) targets.add(this.#isWrapper ? pid : group);
      else if (readProcFile(pid, "environ")?.includes(this.#marker)) targets.add(pid);
    }
    return targets;
  }

  /** PIDs rise and cannot wrap around within a short run, so after one the lower PIDs need not be read. */
  #candidates(): number[] {
    const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
    const lastGiven = Number(readProcFile("sys", "kernel/ns_last_pid"));
    const inOrder = performance.now() - this.#createdAt < SHORT_RUN_MS && lastGiven >= this.#leader;
    return inOrder ? pids.filter((pid) => pid >= this.#leader) : pids;
  }
}

function send(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}

function readStatus(pid: number): { zombie: boolean; group: number; startedAt: number } | undefined {
  const stat = readProcFile(pid, "stat");
  if (stat === undefined) return undefined;
  // The fields of proc(5) from the third on. The second is a name in brackets, which may hold anything.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { zombie: fields[0] === "Z", group: Number(fields[2]), startedAt: Number(fields[19]) };
}

/** Undefined if the process has ended, or is another user's. */
function readProcFile(pid: number | "sys", name: string): string | undefined {
  return readIfPossible(`/proc/${pid}/${name}`);
}
