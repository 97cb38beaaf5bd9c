import { exponentialBackoff, isAhead } from "../domain/rules/decide.ts";
import { DAY_MS } from "../domain/rules/spending.ts";
import type { Pause, Store } from "../ports/store.ts";
import type { Pipeline } from "./pipeline.ts";

// Pauses that hold up many issues at once: everything, one provider, or one repository's set-up.

type Timed = Pick<Pipeline, "store" | "clock">;

/** A provider's usage limit can last a week. */
const LONGEST_PAUSE_MS = 7 * DAY_MS;

export const GLOBAL_PAUSE: Pause = {
  scope: "all",
  reason: "Everything is paused. `hydraflow resume` goes on.",
  strikes: 0,
};

export async function isPaused(store: Store): Promise<boolean> {
  return (await findPause(store, GLOBAL_PAUSE.scope)) !== undefined;
}

export async function activePause({ store, clock }: Timed, scope: string): Promise<Pause | undefined> {
  const pause = await findPause(store, scope);
  return pause && isActive(pause, clock.now()) ? pause : undefined;
}

export function isActive({ until }: Pause, now: number): boolean {
  return until === undefined || isAhead(until, now, LONGEST_PAUSE_MS);
}

/** Pauses the scope until `end` if that is known, and else for longer each time. Returns when the pause ends. */
export async function pauseWithBackoff(
  { store, clock }: Timed,
  { scope, reason, firstMs, end = 0 }: { scope: string; reason: string; firstMs: number; end?: number },
): Promise<number> {
  const now = clock.now();
  const last = await findPause(store, scope);
  // Runs that fail together count as one strike.
  if (last?.until !== undefined && isActive(last, now)) return last.until;
  const strikes = (last?.strikes ?? 0) + 1;
  const until = end > now ? Math.min(end, now + LONGEST_PAUSE_MS) : now + exponentialBackoff(firstMs, strikes);
  await store.pauses.set({ scope, reason, until, strikes });
  return until;
}

export async function clearExpiredPause({ store, clock }: Timed, scope: string): Promise<void> {
  const last = await findPause(store, scope);
  if (last && !isActive(last, clock.now())) await store.pauses.clear(scope);
}

async function findPause(store: Store, scope: string): Promise<Pause | undefined> {
  return (await store.pauses.list()).find((pause) => pause.scope === scope);
}
