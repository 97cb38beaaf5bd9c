import { once } from "node:events";
import type { Installation } from "../app/wiring/installation.ts";
import { startPipeline } from "../app/wiring/run.ts";
import { followTrains } from "./follow-trains.ts";
import { onInterrupt } from "./interrupt.ts";
import type { Display } from "./views/display.ts";
import { rowOf } from "./views/issue-rows.ts";

/** Works for a fleet until it is told to stop. */
export async function work(installation: Installation, display: Display): Promise<void> {
  const interrupted = once(onInterrupt(["SIGINT", "SIGHUP"]), "abort");
  const terminated = once(process, "SIGTERM").then(() => ({ again: once(process, "SIGTERM") }));
  const several = installation.projects.length > 1;
  // The trouble may be this machine's alone, so such a repository's steps are left to the others.
  const projects = installation.projects.filter(({ name, unusable }) => {
    if (unusable) display.log.warn(`${name} is left out: ${unusable}`);
    return !unusable;
  });
  const starting = startPipeline(
    { ...installation, projects },
    {
      worker: true,
      onProgress: (summary, lines) => display.update(rowOf(summary, several), lines),
    },
  );
  // The first fetch can hang, and there is no step to finish yet.
  if (!(await Promise.race([starting, interrupted.then(() => undefined), terminated.then(() => undefined)]))) {
    installation.interrupt();
    await starting.then(
      ({ stop }) => stop(),
      () => undefined,
    );
    return display.log.info("Stopped.");
  }
  const pipeline = await starting;
  display.log.info(`Working for the fleet. This machine's files are in ${installation.home}.`);
  const stopFollowing = followTrains(installation, display);
  try {
    const drained = terminated.then(({ again }) => {
      display.log.info("Draining: the steps under way finish first. A second SIGTERM stops them.");
      return Promise.race([pipeline.drain(), again]);
    });
    await Promise.race([interrupted, drained]);
  } finally {
    stopFollowing();
    await pipeline.stop();
  }
  display.log.info("Stopped.");
}
