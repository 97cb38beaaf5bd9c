import { setImmediate as settle } from "node:timers/promises";

interface Timer {
  at: number;
  action?: () => void;
}

/** A clock that jumps to the next timer as soon as all code is waiting. */
export class VirtualTime {
  #now = Date.UTC(2030, 0, 1, 12);
  /** Latest first. Of two at one time, the one set first fires first. */
  readonly #timers: Timer[] = [];

  now = () => this.#now;

  after = (ms: number, action: () => void) => {
    const timer: Timer = { at: this.#now + Math.max(0, ms), action };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => {
      timer.action = undefined;
    };
  };

  /** Runs for `ms`, or until `stop` says so, which is asked after every step. */
  async run(ms: number, stop: () => boolean) {
    const end = this.#now + ms;
    await settle();
    while (!stop() && (this.#timers.at(-1)?.at ?? Infinity) <= end) {
      const { at, action } = this.#timers.pop() as Timer;
      this.#now = at;
      if (!action) continue;
      action();
      await settle();
    }
    if (!stop()) this.#now = end;
  }
}
