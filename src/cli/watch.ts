import { once } from "node:events";
import { type Card, cardOf, overview } from "../app/operations/board.ts";
import { createFeed } from "../app/operations/feed.ts";
import { assertNoOtherRun } from "../app/operations/working.ts";
import type { Installation } from "../app/wiring/installation.ts";
import { type RunningPipeline, startPipeline } from "../app/wiring/run.ts";
import { isAbort } from "../domain/errors.ts";
import { followTrains } from "./follow-trains.ts";
import { type ServingOptions, startServing } from "./serving.ts";
import type { TimeLimit } from "./time-limit.ts";
import type { Display } from "./views/display.ts";
import { rowOf } from "./views/issue-rows.ts";

interface WatchOptions {
  display: Display;
  signal: AbortSignal;
  untilIdle: boolean;
  takeOver?: boolean;
  timeLimit?: TimeLimit;
  /** Unset, nothing is served. */
  serving?: ServingOptions;
  /** Called whenever an issue has changed. */
  onChange?(card: Card): void;
  /** Called when nothing can move. If it changes something and returns true, it is called again when next idle. */
  onIdle?(): Promise<boolean>;
}

/** Runs the pipeline and shows what it does, until it is interrupted, out of time or, if so asked, idle. */
export async function watch(installation: Installation, options: WatchOptions): Promise<void> {
  const { display, untilIdle, takeOver, timeLimit, serving, onChange, onIdle } = options;
  const signal = timeLimit ? AbortSignal.any([options.signal, timeLimit.stop]) : options.signal;
  const several = installation.projects.length > 1;
  for (const { name, store } of installation.projects) {
    for (const summary of await store.journals.summaries(name)) display.update(rowOf(summary, several), []);
  }
  if (signal.aborted) return;

  const interrupted = once(signal, "abort").then(installation.interrupt);
  let starting: Promise<RunningPipeline> | undefined;
  const hint: RunningPipeline["hint"] = async (named) => (await starting)?.hint(named);
  let pipeline: RunningPipeline | undefined;
  const backlog: RunningPipeline["backlog"] = (repo) => pipeline?.backlog(repo) ?? [];
  const feed = createFeed(() => overview(installation));
  // A second run is told so, before it finds the first one's port in use or prints a link that will not work.
  if (serving) await assertNoOtherRun(installation.home);
  // Listen first, so that a port in use ends the command before any agent has started.
  const server = serving && (await startServing(installation, { hint, backlog, feed }, serving));
  const stopFollowing = followTrains(installation, display);
  try {
    starting = startPipeline(installation, {
      takeOver,
      onProgress(summary, lines): void {
        display.update(rowOf(summary, several), lines);
        const card = cardOf(summary);
        feed.publish(card);
        onChange?.(card);
      },
    });
    pipeline = await starting;
    const ended = Promise.race([interrupted, ...(timeLimit ? [timeLimit.drain.then(pipeline.drain)] : [])]);
    if (untilIdle || onIdle) {
      do await Promise.race([pipeline.idle(timeLimit?.idleHorizonMs), ended]);
      while (!signal.aborted && (await onIdle?.()));
    }
    if (!untilIdle) await ended;
    if (options.signal.aborted) display.log.info("Stopping. Press Ctrl-C again to exit at once.");
  } catch (error) {
    // The first fetch can be long, and Ctrl-C ends it.
    if (!signal.aborted || !isAbort(error)) throw error;
  } finally {
    stopFollowing();
    await Promise.all([server?.close(), pipeline?.stop()]);
  }
}
