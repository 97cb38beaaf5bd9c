/** npm passes on the Ctrl-C that the terminal has already sent, so one key press can arrive twice. */
const DUPLICATE_SIGNAL_MS = 300;

/** Aborts on any of these signals. A second Ctrl-C exits at once. */
export function onInterrupt(signals: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"]): AbortSignal {
  const controller = new AbortController();
  const interrupt = (): void => {
    if (controller.signal.aborted) return;
    setTimeout(() => process.on("SIGINT", () => process.exit(130)), DUPLICATE_SIGNAL_MS).unref();
    controller.abort();
  };
  for (const name of signals) process.on(name, interrupt);
  return controller.signal;
}
