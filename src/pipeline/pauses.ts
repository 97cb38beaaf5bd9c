import type { Pause, Store } from "../ports/store.ts";

export const GLOBAL_PAUSE: Pause = {
  scope: "all",
  reason: "Everything is paused. `hydraflow resume` goes on.",
  strikes: 0,
};

export async function isPaused(store: Store): Promise<boolean> {
  return (await store.pauses.list()).some((pause) => pause.scope === GLOBAL_PAUSE.scope);
}
