import { isDeepStrictEqual } from "node:util";
import type { Card, Overview } from "./board.ts";

export type Change = { event: "card"; data: Card } | { event: "overview"; data: Overview };

/** Sends listeners each card that changes, and the overview when it changes. */
export interface Feed {
  publish(card: Card): void;
  /** Returns the way to stop listening. */
  subscribe(listener: (change: Change) => void): () => void;
}

const OVERVIEW_EVERY_MS = 1000;

/** Other processes and the clock change the overview too, so it is polled, but only while someone listens. */
export function createFeed(readOverview: () => Promise<Overview>): Feed {
  const listeners = new Set<(change: Change) => void>();
  let timer: NodeJS.Timeout | undefined;
  let last: Overview | undefined;

  const emit = (change: Change): void => {
    for (const listener of listeners) listener(change);
  };
  const checkOverview = async (): Promise<void> => {
    // The pipeline reports a failing store, and the next check tries again.
    const data = await readOverview().catch(() => undefined);
    if (!data || isDeepStrictEqual(data, last)) return;
    last = data;
    emit({ event: "overview", data });
  };

  return {
    publish: (data: Card): void => emit({ event: "card", data }),
    subscribe(listener: (change: Change) => void): () => void {
      listeners.add(listener);
      timer ??= setInterval(checkOverview, OVERVIEW_EVERY_MS).unref();
      return () => {
        listeners.delete(listener);
        if (listeners.size > 0) return;
        clearInterval(timer);
        [timer, last] = [undefined, undefined];
      };
    },
  };
}
