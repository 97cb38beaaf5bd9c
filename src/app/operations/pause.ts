import { GLOBAL_PAUSE } from "../../pipeline/pauses.ts";
import type { Installation } from "../wiring/installation.ts";

/** Runs under way finish. No other starts, and nothing merges, until `resumeAll`. */
export function pauseAll({ store }: Pick<Installation, "store">): Promise<void> {
  return store.pauses.set(GLOBAL_PAUSE);
}

export function resumeAll({ store }: Pick<Installation, "store">): Promise<void> {
  return store.pauses.clear(GLOBAL_PAUSE.scope);
}
