/** Long enough to push a change to a healthy forge. */
const GRACE_MS = 5000;

export type WithGrace = (work: (signal: AbortSignal) => Promise<unknown>) => Promise<void>;

/**
 * For work that should still be done while the process is stopping, but must not keep it from stopping. Once one piece
 * has overrun its grace, the forge is taken to hang, and the rest is not tried.
 */
export function graceAfter(stopping: AbortSignal | undefined): WithGrace {
  const overrun = new AbortController();
  return async (work) => {
    let timer: NodeJS.Timeout | undefined;
    const startGrace = (): void => {
      timer = setTimeout(() => overrun.abort(), GRACE_MS);
    };
    if (stopping?.aborted) startGrace();
    stopping?.addEventListener("abort", startGrace);
    try {
      await work(overrun.signal);
    } finally {
      stopping?.removeEventListener("abort", startGrace);
      clearTimeout(timer);
    }
  };
}
