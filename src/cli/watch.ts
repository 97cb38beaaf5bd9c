import { once } from "node:events";
import type { Project } from "../app/project.ts";
import { startPipeline } from "../app/run.ts";
import { status } from "../app/status.ts";
import type { Display } from "./views/display.ts";

interface WatchOptions {
  display: Display;
  signal: AbortSignal;
  untilIdle: boolean;
  /** Called whenever an issue has changed. */
  onChange?(number: number, finished: boolean): void;
  /** Called when nothing can move. While it gives true, having changed something, it is called at the next lull too. */
  onIdle?(): Promise<boolean>;
}

/** Runs the pipeline and shows what it does, until it is interrupted or, if so asked, idle. */
export async function watch(project: Project, options: WatchOptions): Promise<void> {
  const { display, signal, untilIdle, onChange, onIdle } = options;
  const { issues } = await status(project, { all: false });
  for (const issue of issues) display.update(issue, []);
  if (signal.aborted) return;

  const interrupted = once(signal, "abort");
  const pipeline = await startPipeline(project, {
    onProgress({ number, summary, lines }): void {
      display.update({ ...summary, number, cost_usd: summary.costUsd }, lines);
      onChange?.(number, summary.finishedAt !== null);
    },
  });
  try {
    if (untilIdle || onIdle) {
      do await Promise.race([pipeline.idle(), interrupted]);
      while (!signal.aborted && (await onIdle?.()));
    }
    if (!untilIdle) await interrupted;
    if (signal.aborted) display.log.info("Stopping. Press Ctrl-C again to exit at once.");
  } finally {
    await pipeline.stop();
  }
}
