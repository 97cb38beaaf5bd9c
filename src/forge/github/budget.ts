import { MINUTE, type Timing, wait } from "./wait.ts";

/** GitHub's secondary limits, less a tenth for whatever else uses the account. A read is 1 point and a write is 5. */
const LIMITS = [
  { windowMs: MINUTE, most: 810, read: 1, write: 5 },
  { windowMs: MINUTE, most: 72, read: 0, write: 1 },
  { windowMs: 60 * MINUTE, most: 450, read: 0, write: 1 },
] as const;

/** Paces one account's requests over sliding windows, so a burst that fits is not slowed at all. */
export class Budget {
  readonly #windows = LIMITS.map((limit) => ({ ...limit, spent: [] as number[] }));
  readonly #heldUntil = new Map<string, number>();

  /** Waits for the request's turn. If that would come after `deadline`, it spends nothing and says when. */
  async spend(
    kind: "read" | "write",
    resource: string,
    timing: Timing,
    deadline = Infinity,
  ): Promise<number | undefined> {
    for (;;) {
      const now = timing.clock.now();
      const freeAt = this.#freeAt(kind, resource, now);
      if (freeAt > deadline) return freeAt;
      if (freeAt <= now) break;
      await wait(timing, freeAt - now);
    }
    for (const window of this.#windows) window.spent.push(...new Array<number>(window[kind]).fill(timing.clock.now()));
    return undefined;
  }

  /** Holds back every request for the resource, and says whether they were flowing until now. */
  hold(resource: string, now: number, ms: number): boolean {
    const before = this.#heldUntil.get(resource) ?? 0;
    this.#heldUntil.set(resource, Math.max(before, now + ms));
    return before <= now;
  }

  #freeAt(kind: "read" | "write", resource: string, now: number): number {
    const times = this.#windows.map((window) => {
      window.spent = window.spent.filter((at) => at + window.windowMs > now);
      const mustLapse = window.spent[window.spent.length + window[kind] - window.most - 1];
      return mustLapse === undefined ? now : mustLapse + window.windowMs;
    });
    return Math.max(this.#heldUntil.get(resource) ?? now, ...times);
  }
}
