import { spawn } from "node:child_process";
import { Socket } from "node:net";
import type { Writable } from "node:stream";

/** Each input line lists the running process groups. The input closes when we die, and the shell then kills them. */
const SCRIPT = `while read -r line; do groups=$line; done
[ -n "$groups" ] || exit
kill -s TERM -- $groups; sleep 1; kill -s KILL -- $groups`;

/** One shell that outlives this process, to end the process groups that a kill would leave running. */
export class Watchdog {
  readonly #leaders = new Set<number>();
  #input: Writable | undefined;

  watch(leader: number): void {
    this.#leaders.add(leader);
    this.#report();
  }

  release(leader: number): void {
    this.#leaders.delete(leader);
    this.#report();
  }

  #report(): void {
    if (!this.#input?.writable) this.#input = start();
    this.#input?.write(`${[...this.#leaders].map((leader) => -leader).join(" ")}\n`);
  }
}

/** The watchdog is optional, so a failure to start it is ignored. */
function start(): Writable | undefined {
  const shell = spawn("/bin/sh", ["-c", SCRIPT], {
    cwd: "/",
    env: { PATH: "/usr/bin:/bin" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.on("error", () => {}).unref();
  return shell.stdin instanceof Socket ? shell.stdin.on("error", () => {}).unref() : undefined;
}
