import { activeTrains } from "../app/operations/trains.ts";
import type { Installation } from "../app/wiring/installation.ts";
import type { Display } from "./views/display.ts";

const EVERY_MS = 1000;

/** A train moves with no change to any issue, and perhaps on another machine, so it is polled. Returns the way to stop. */
export function followTrains(installation: Installation, { showTrains }: Display): () => void {
  if (!showTrains) return () => {};
  const several = installation.projects.length > 1;
  const look = (): Promise<void> =>
    activeTrains(installation).then(
      (trains) => showTrains(trains, several),
      // The pipeline reports a failing store.
      () => undefined,
    );
  const timer = setInterval(look, EVERY_MS).unref();
  return () => clearInterval(timer);
}
