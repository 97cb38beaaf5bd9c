import pRetry from "p-retry";
import type { Clock } from "../ports/clock.ts";
import { NoAnswer, RateLimited, Stopped } from "./errors.ts";
import type { Reply } from "./send.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

const RETRY_DELAYS_MS = [250, SECOND, 4 * SECOND];
const RATE_LIMIT_RETRIES = 6;

export interface Timing {
  clock: Clock;
  /** Aborted when the process is stopping. */
  signal: AbortSignal;
  /** The longest `Retry-After` that is obeyed in full. */
  longestWaitMs?: number;
}

class Unavailable extends Error {
  readonly reply: Reply;

  constructor(reply: Reply) {
    super(String(reply.status));
    this.reply = reply;
  }
}

/**
 * Repeats a `repeatable` request after `NoAnswer`, a 429 or a 5xx, and returns the last reply whatever its status.
 * Any request is repeated after `RateLimited`, and then `attempt` must itself wait for the limit to end.
 */
export function withRetries(timing: Timing, repeatable: boolean, attempt: () => Promise<Reply>): Promise<Reply> {
  const { clock, longestWaitMs = 15 * MINUTE } = timing;
  const orThrow = (reply: Reply): Reply => {
    if (reply.status === 429 || reply.status >= 500) throw new Unavailable(reply);
    return reply;
  };
  const untilAnswered = (): Promise<Reply> =>
    pRetry(() => attempt().then(orThrow), {
      retries: repeatable ? RETRY_DELAYS_MS.length : 0,
      // The waiting is done below, on the injected clock.
      minTimeout: 0,
      async shouldRetry({ error, retriesConsumed }): Promise<boolean> {
        if (!(error instanceof NoAnswer || error instanceof Unavailable)) return false;
        const told = error instanceof Unavailable ? retryAfter(error.reply, clock.now()) : undefined;
        await wait(timing, Math.min(told || (RETRY_DELAYS_MS[retriesConsumed] ?? 0), longestWaitMs));
        return true;
      },
    });
  return pRetry(untilAnswered, {
    retries: RATE_LIMIT_RETRIES,
    minTimeout: 0,
    shouldRetry: ({ error }) => error instanceof RateLimited,
  }).catch((error: unknown) => (error instanceof Unavailable ? error.reply : Promise.reject(error)));
}

/** In milliseconds, from a header that gives seconds or a date. */
export function retryAfter({ headers }: Reply, now: number): number | undefined {
  const told = headers.get("retry-after") ?? "";
  const ms = /^\d+$/.test(told) ? Number(told) * SECOND : Date.parse(told) - now;
  return ms >= 0 ? ms : undefined;
}

/** Throws `Stopped` as soon as the process is stopping. */
export function wait({ clock, signal }: Timing, ms: number): Promise<void> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) return reject(new Stopped(signal.reason));
    const cancel = clock.after(ms, () => {
      signal.removeEventListener("abort", stop);
      resolve();
    });
    function stop(): void {
      cancel();
      reject(new Stopped(signal.reason));
    }
    signal.addEventListener("abort", stop, { once: true });
  });
}
