export interface Clock {
  now(): number;
  /** Calls `action` after `ms`. The function returned cancels it. */
  after(ms: number, action: () => void): () => void;
}

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => void clock.after(ms, resolve));
}
