import { UserError } from "../../domain/errors.ts";
import type { RemoteOptions } from "../remote.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

export type Timing = Pick<RemoteOptions, "clock" | "signal">;

/** Rejects as soon as the process is stopping. */
export function wait({ clock, signal }: Timing, ms: number): Promise<void> {
  return new Promise((resolve, reject) => {
    const stopped = (): void => reject(new UserError("Stopped while waiting for GitHub. Run the command again."));
    if (signal.aborted) return stopped();
    const cancel = clock.after(ms, () => {
      signal.removeEventListener("abort", abort);
      resolve();
    });
    function abort(): void {
      cancel();
      stopped();
    }
    signal.addEventListener("abort", abort, { once: true });
  });
}
