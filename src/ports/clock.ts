export interface Clock {
  now(): number;
  /** Calls `action` after `ms`. The function returned cancels it. */
  after(ms: number, action: () => void): () => void;
}

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => void clock.after(ms, resolve));
}

/** Calls `action` again and again, `ms` after each call has ended. The function returned stops it, and waits for the last. */
export function repeat(clock: Clock, ms: number, action: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  let cancel: (() => void) | undefined;
  const schedule = (): void => {
    cancel = clock.after(ms, () => {
      running = action().then(() => void (cancel && schedule()));
    });
  };
  schedule();
  return async () => {
    cancel?.();
    cancel = undefined;
    await running;
  };
}
