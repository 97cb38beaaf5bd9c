import { setImmediate as nextTurn, setTimeout as pause } from "node:timers/promises";
import { onTestFinished } from "vitest";
import type { Clock } from "../../../src/ports/clock.ts";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** A file operation, a child process, a request or a callback that is under way, as Node names them. */
const WORK = /^(FSReq|CloseReq|ProcessWrap|TCPSocketWrap|ConnectWrap|Immediate)/;
/** Work shows nothing for a turn or two, such as between a process's exit and the end of its output. */
const QUIET_TURNS = 3;

interface Timer {
  at: number;
  action(): void;
}

/**
 * Time for a pipeline that also does real I/O. It passes as usual while anything is at work, and under `skipWaits` it
 * jumps to the next timer whenever nothing is.
 */
export class VirtualClock implements Clock {
  /** It starts at the last noon in UTC, so that no test meets the end of a day's budget by chance. */
  #offset = -((Date.now() + DAY_MS / 2) % DAY_MS);
  /** Earliest first. */
  #timers: Timer[] = [];
  #alarm: NodeJS.Timeout | undefined;

  constructor() {
    onTestFinished(() => clearTimeout(this.#alarm));
  }

  now = () => Date.now() + this.#offset;

  after = (ms: number, action: () => void) => {
    const timer = { at: this.now() + Math.max(0, ms), action };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    this.#setAlarm();
    return () => {
      this.#timers = this.#timers.filter((other) => other !== timer);
    };
  };

  /** Jumps ahead at once, as when a laptop wakes. */
  advance(ms: number) {
    this.#offset += Math.max(0, ms);
    for (const timer of this.#timers.filter(({ at }) => at <= this.now())) {
      if (this.#timers[0] === timer) this.#timers.shift()?.action();
    }
    this.#setAlarm();
  }

  /** Sets the time back, as when a wrong clock is corrected. No timer may be pending. */
  turnBack(ms: number) {
    this.#offset -= ms;
  }

  /** Skips every wait until `work` has settled. It gives up after an hour of them, since that work will never end. */
  async skipWaits<T>(work: Promise<T>): Promise<T> {
    let settled = false;
    void Promise.allSettled([work]).then(() => {
      settled = true;
    });
    for (let quiet = 0, skipped = 0; !settled; await nextTurn()) {
      const [next] = this.#timers;
      if (!next || process.getActiveResourcesInfo().some((name) => WORK.test(name))) {
        quiet = 0;
        await pause(1);
      } else if (++quiet > QUIET_TURNS) {
        quiet = 0;
        skipped += next.at - this.now();
        if (skipped > HOUR_MS) throw new Error("An hour has passed on the virtual clock, and it is still waiting.");
        this.advance(next.at - this.now());
      } else if (next.at - this.now() > HOUR_MS / 2) {
        // As `run` starts, only the hourly clean-up has a timer. On a busy machine, work can be hidden for longer.
        await pause(100);
      }
    }
    return work;
  }

  #setAlarm() {
    clearTimeout(this.#alarm);
    const [next] = this.#timers;
    if (next) this.#alarm = setTimeout(() => this.advance(0), Math.min(next.at - this.now(), HOUR_MS));
  }
}
