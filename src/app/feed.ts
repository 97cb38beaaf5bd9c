import type { Card } from "./board.ts";

/** Tells whoever listens of each card that changes. */
export interface Feed {
  publish(card: Card): void;
  /** Returns the way to stop listening. */
  subscribe(listener: (card: Card) => void): () => void;
}

export function createFeed(): Feed {
  const listeners = new Set<(card: Card) => void>();
  return {
    publish(card: Card): void {
      for (const listener of listeners) listener(card);
    },
    subscribe(listener: (card: Card) => void): () => void {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}
