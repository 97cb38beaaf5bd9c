const TICK_MS = 1000;
/** A tick that comes this late means that the machine slept, or that we were suspended. */
const SLEEP_MS = 5000;

export interface Countdown {
  restart(): void;
  cancel(): void;
}

/** Calls `onExpiry` after `ms`, not counting system sleep. On macOS, one long timer would count it. */
export function startCountdown(ms: number, onExpiry: () => void, now = (): number => performance.now()): Countdown {
  let remaining = ms;
  let last = now();
  let timer = setTimeout(tick, Math.min(remaining, TICK_MS));

  function tick(): void {
    const passed = now() - last;
    last += passed;
    remaining -= passed > SLEEP_MS ? TICK_MS : passed;
    if (remaining <= 0) onExpiry();
    else timer = setTimeout(tick, Math.min(remaining, TICK_MS));
  }

  return {
    restart: (): void => {
      remaining = ms;
      last = now();
    },
    cancel: (): void => clearTimeout(timer),
  };
}
