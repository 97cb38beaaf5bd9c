export interface Clock {
  now(): number;
  /** Calls `action` after `ms`. The function returned cancels it. */
  after(ms: number, action: () => void): () => void;
}
