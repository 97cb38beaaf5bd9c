interface Request {
  repo: string;
  /** No other check may run beside it. */
  alone: boolean;
}

/** Limits the checks that one process runs at once. They start in the order in which they were asked for. */
export class CheckSlots {
  readonly #limitOf: (repo?: string) => number;
  readonly #running = new Set<Request>();
  readonly #waiting = new Map<Request, () => void>();

  /** `limitOf` gives the limit of a repository, or with none that of the process. */
  constructor(limitOf: (repo?: string) => number) {
    this.#limitOf = limitOf;
  }

  /** Rejects with the signal's reason if that ends the wait for a slot. */
  async run<T>({ repo, alone }: Request, signal: AbortSignal, check: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const request = { repo, alone };
    const stopListening = new AbortController();
    try {
      await new Promise<void>((resolve, reject) => {
        signal.addEventListener("abort", () => reject(signal.reason), { signal: stopListening.signal });
        this.#waiting.set(request, resolve);
        this.startWaiting();
      });
      return await check();
    } finally {
      stopListening.abort();
      this.#waiting.delete(request);
      this.#running.delete(request);
      this.startWaiting();
    }
  }

  /** Starts the checks that there is room for. Call it when a limit has been raised. */
  startWaiting(): void {
    for (const [request, start] of this.#waiting) {
      const running = [...this.#running];
      // Later checks wait too, or one that must run alone might never get its turn.
      if (running.length >= (request.alone ? 1 : this.#limitOf()) || running.some(({ alone }) => alone)) return;
      if (running.filter(({ repo }) => repo === request.repo).length >= this.#limitOf(request.repo)) continue;
      this.#waiting.delete(request);
      this.#running.add(request);
      start();
    }
  }
}
