import { LRUCache } from "lru-cache";
import type { Clock } from "../../ports/clock.ts";

/** Keeps each key's answer for a while. Callers who ask together share one look-up, and a failure is not kept. */
export class Memo<T> {
  readonly #entries = new LRUCache<string, { answer: Promise<T>; until: number }>({ max: 1000 });
  readonly #clock: Clock;
  readonly #lifeMs: number;

  constructor(clock: Clock, lifeMs: number) {
    this.#clock = clock;
    this.#lifeMs = lifeMs;
  }

  get(key: string, lookUp: () => Promise<T>): Promise<T> {
    const kept = this.#entries.get(key);
    if (kept && kept.until > this.#clock.now()) return kept.answer;
    const answer = lookUp();
    this.#entries.set(key, { answer, until: this.#clock.now() + this.#lifeMs });
    answer.catch(() => this.#entries.delete(key));
    return answer;
  }

  clear(): void {
    this.#entries.clear();
  }
}
