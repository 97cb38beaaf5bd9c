import { ForgeUnavailable } from "../../domain/errors.ts";
import { MINUTE, type Timing, wait } from "../../http/retry.ts";

/** GitHub's secondary limits, less a tenth for whatever else uses the account. A read is 1 point and a write is 5. */
const LIMITS = [
  { windowMs: MINUTE, most: 810, read: 1, write: 5 },
  { windowMs: MINUTE, most: 72, read: 0, write: 1 },
  { windowMs: 60 * MINUTE, most: 450, read: 0, write: 1 },
] as const;

/** Paces one account's requests over sliding windows, so a burst that fits is not slowed at all. */
export class Budget {
  readonly #windows = LIMITS.map((limit) => ({ ...limit, spent: [] as number[] }));
  readonly #pausedUntil = new Map<string, number>();

  /** Waits for the request's turn. If that would come after `deadline`, it throws `ForgeUnavailable` at once. */
  async spend(kind: "read" | "write", resource: string, timing: Timing, deadline = Infinity): Promise<void> {
    for (;;) {
      const now = timing.clock.now();
      const freeAt = this.#freeAt(kind, resource, now);
      if (freeAt > deadline) {
        throw new ForgeUnavailable(`GitHub's rate limit is reached until ${new Date(freeAt).toISOString()}.`, freeAt);
      }
      if (freeAt <= now) break;
      await wait(timing, freeAt - now);
    }
    for (const window of this.#windows) window.spent.push(...new Array<number>(window[kind]).fill(timing.clock.now()));
  }

  /** Delays every request for the resource. Returns false if they were already paused. */
  pause(resource: string, now: number, ms: number): boolean {
    const before = this.#pausedUntil.get(resource) ?? 0;
    this.#pausedUntil.set(resource, Math.max(before, now + ms));
    return before <= now;
  }

  #freeAt(kind: "read" | "write", resource: string, now: number): number {
    const times = this.#windows.map((window) => {
      window.spent = window.spent.filter((at) => at + window.windowMs > now);
      const mustExpire = window.spent[window.spent.length + window[kind] - window.most - 1];
      return mustExpire === undefined ? now : mustExpire + window.windowMs;
    });
    return Math.max(this.#pausedUntil.get(resource) ?? now, ...times);
  }
}
