import type { Clock } from "../../ports/clock.ts";

/** A longer delay overflows Node's timers, which then fire at once. Whoever is woken early asks again. */
const MAX_DELAY_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: (): number => Date.now(),
  after(ms: number, action: () => void): () => void {
    const timer = setTimeout(action, Math.min(Math.max(ms, 0), MAX_DELAY_MS));
    return () => clearTimeout(timer);
  },
};
