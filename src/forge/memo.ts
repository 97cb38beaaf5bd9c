import { LRUCache } from "lru-cache";
import type { Clock } from "../ports/clock.ts";

/** Caches each key's result for `ttlMs`. Concurrent callers share one look-up, and a failure is not cached. */
export class Memo<T> {
  readonly #entries = new LRUCache<string, { answer: Promise<T>; until: number }>({ max: 1000 });
  readonly #clock: Clock;
  readonly #ttlMs: number;

  constructor(clock: Clock, ttlMs: number) {
    this.#clock = clock;
    this.#ttlMs = ttlMs;
  }

  get(key: string, lookUp: () => Promise<T>): Promise<T> {
    const cached = this.#entries.get(key);
    if (cached && cached.until > this.#clock.now()) return cached.answer;
    const answer = lookUp();
    this.#entries.set(key, { answer, until: this.#clock.now() + this.#ttlMs });
    answer.catch(() => this.#entries.delete(key));
    return answer;
  }

  clear(): void {
    this.#entries.clear();
  }
}
