import { InvalidArgumentError } from "commander";

const MINUTE_MS = 60_000;
const MAX_MINUTES = 7 * 24 * 60;
/** The share of the working time in which steps may begin. One begun later would likely be cut off, and paid for twice. */
const STARTING_SHARE = 0.8;
/** The next run may be an hour away, so a short wait, such as `ci_grace_seconds`, is sat out. */
const IDLE_HORIZON_MS = 5 * MINUTE_MS;

export interface TimeLimit {
  /** Resolves when no further step should begin. */
  drain: Promise<void>;
  /** Aborts when the steps under way must stop, so that their work is saved in time. */
  stop: AbortSignal;
  idleHorizonMs: number;
  isUp(): boolean;
}

export function parseMinutes(text: string): number {
  const minutes = /^\d*\.?\d+$/.test(text) ? Number(text) : 0;
  if (minutes > 0 && minutes <= MAX_MINUTES) return minutes;
  throw new InvalidArgumentError(`Give a number of minutes above 0 and up to ${MAX_MINUTES}, such as 50 or 0.5.`);
}

/** The time counts from the start of the process. Its last minute, or quarter if that is less, is kept for stopping. */
export function startTimeLimit(minutes: number): TimeLimit {
  const limitMs = minutes * MINUTE_MS;
  const stopAt = limitMs - Math.min(limitMs / 4, MINUTE_MS);
  const reach = (time: number): Promise<void> =>
    new Promise((resolve) => setTimeout(resolve, Math.max(time - performance.now(), 0)).unref());

  const stopping = new AbortController();
  let isUp = false;
  const drain = reach(stopAt * STARTING_SHARE).then(() => {
    isUp = true;
  });
  void reach(stopAt).then(() => stopping.abort());
  return { drain, stop: stopping.signal, idleHorizonMs: IDLE_HORIZON_MS, isUp: () => isUp };
}
