import { setImmediate as settle } from "node:timers/promises";

/** A clock that jumps from one timer to the next, for async functions that wait for nothing else. */
export function createClock() {
  const timers: { at: number; resume: () => void }[] = [];
  let now = 0;
  const sleep = (time: number) =>
    new Promise<void>((resume) => {
      timers.splice(timers.findLastIndex(({ at }) => at <= now + time) + 1, 0, { at: now + time, resume });
    });

  return {
    sleep,
    /** Gives the time at which `done` came true. */
    async runUntil(done: () => boolean) {
      for (await settle(); !done(); await settle()) {
        const timer = timers.shift();
        if (!timer) throw new Error("Everything in the model waits for something else.");
        now = timer.at;
        timer.resume();
      }
      return now;
    },
    /** Gives a function that takes one of `count` slots for a time. The first to ask is the first served. */
    slots(count: number) {
      const waiting: (() => void)[] = [];
      let free = count;
      return async (time: number) => {
        if (free > 0) free--;
        else await new Promise<void>((start) => waiting.push(start));
        await sleep(time);
        const next = waiting.shift();
        if (next) next();
        else free++;
      };
    },
  };
}
