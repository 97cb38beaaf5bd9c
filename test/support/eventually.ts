import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 60_000;

/** Tries until `check` no longer throws. It asks less often as time goes by, to leave the cores to the work. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (const start = Date.now(); ; await sleep(Math.min(10 + (Date.now() - start) / 5, 400))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() - start > PATIENCE_MS) throw error;
    }
  }
}
