import type { Pipeline } from "./pipeline.ts";

/** Keeps clean-up and a step from working on one issue at once, as they would when a finished issue is reopened. */
export function withIssue<T>({ store, repo }: Pipeline, number: number, action: () => Promise<T>): Promise<T> {
  return store.withLease(`issue:${repo}#${number}`, action);
}
