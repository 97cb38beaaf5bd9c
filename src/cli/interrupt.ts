/** npm passes on the Ctrl-C that the terminal has already sent, so one key press can arrive twice. */
const ECHO_MS = 300;

/** Aborts on Ctrl-C, SIGTERM or SIGHUP. A second Ctrl-C exits at once. */
export function onInterrupt(): AbortSignal {
  const controller = new AbortController();
  const interrupt = (): void => {
    if (controller.signal.aborted) return;
    setTimeout(() => process.on("SIGINT", () => process.exit(130)), ECHO_MS).unref();
    controller.abort();
  };
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, interrupt);
  return controller.signal;
}
