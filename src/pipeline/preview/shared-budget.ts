import { mutex } from "../../domain/async.ts";
import { sumOf } from "../../domain/report/statistics.ts";

/** Ample for a triage run. One that is cut off is paid for and gives nothing, so it waits rather than start with less. */
const LEAST_SHARE_USD = 5;

interface Share {
  usd: number;
  returned: Promise<unknown>;
}

/** Divides what is left of the day's budget among the runs under way, so that no two may spend the same dollars. */
export class SharedBudget {
  readonly #atOnce: number;
  readonly #readLeft: () => Promise<number>;
  readonly #shares = new Set<Share>();
  readonly #mutex = mutex();

  /** `readLeft` throws once nothing is left. */
  constructor(atOnce: number, readLeft: () => Promise<number>) {
    this.#atOnce = atOnce;
    this.#readLeft = readLeft;
  }

  /** Holds up to `capUsd` for as long as `run` takes, which must book what it spent before it ends. */
  async spend<T>(capUsd: number, run: (budgetUsd: number) => Promise<T>): Promise<T> {
    const { result } = await this.#mutex(async () => {
      const usd = await this.#nextShare(capUsd);
      const running = run(usd).finally(() => this.#shares.delete(share));
      const share: Share = { usd, returned: Promise.allSettled([running]) };
      this.#shares.add(share);
      // Wrapped, so that the mutex does not wait for the run.
      return { result: running };
    });
    return result;
  }

  async #nextShare(capUsd: number): Promise<number> {
    for (;;) {
      // Listed before the read, so that a run that ends meanwhile is never missed by both.
      const others = [...this.#shares];
      const free = (await this.#readLeft()) - sumOf(others.map(({ usd }) => usd));
      const usd = Math.min(capUsd, free, Math.max(LEAST_SHARE_USD, free / (this.#atOnce - others.length)));
      if (others.length === 0 || usd >= Math.min(capUsd, LEAST_SHARE_USD)) return usd;
      await Promise.race(others.map(({ returned }) => returned));
    }
  }
}
