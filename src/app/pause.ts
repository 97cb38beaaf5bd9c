import { GLOBAL_PAUSE } from "../pipeline/global-pause.ts";
import type { Project } from "./project.ts";

/** Runs under way finish. No other starts, and nothing merges, until `resumeAll`. */
export function pauseAll({ store }: Project): Promise<void> {
  return store.pauses.set(GLOBAL_PAUSE);
}

export function resumeAll({ store }: Project): Promise<void> {
  return store.pauses.clear(GLOBAL_PAUSE.scope);
}
