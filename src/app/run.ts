import { createAgent } from "../agents/index.ts";
import { agentSettingsFor, type Settings } from "../domain/settings.ts";
import { tell } from "../domain/story.ts";
import { type Summary, summarise } from "../domain/summary.ts";
import { advance } from "../pipeline/advance.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { Watcher } from "../pipeline/watcher.ts";
import { InProcessScheduler, type Limits } from "../scheduler/in-process.ts";
import { lockRun } from "../store/run-lock.ts";
import { assertUsable } from "../workspace/checkout.ts";
import { installationOf } from "./home.ts";
import type { Project } from "./project.ts";

export interface Progress {
  number: number;
  summary: Summary;
  /** What just happened, in plain words. */
  lines: readonly string[];
}

export interface RunningPipeline {
  /** Resolves once nothing can move without a person or an outside event. */
  idle(): Promise<void>;
  /** Stops the runs under way, keeping their work. */
  stop(): Promise<void>;
}

export interface RunOptions {
  onProgress(progress: Progress): void;
}

const LOCAL_POLL_MS = 200;
const IDLE_HORIZON_MS = 60_000;

export async function startPipeline(project: Project, { onProgress }: RunOptions): Promise<RunningPipeline> {
  const { name: repo, settings, forge, store, clock, log, env } = project;
  await assertUsable(project.root, await project.base());
  const repository = await project.openRepository();
  const unlock = await lockRun(project.home);
  if (!settings.check_command) log.warn("No check_command is set, so changes will merge on review alone.");
  await endTimedPauses(project);

  const scheduler = new InProcessScheduler(clock, limitsOf(settings));
  const pipeline: Pipeline = {
    ...{ repo, settings, forge, repository, store, clock, log },
    installation: installationOf(project.home),
    agentFor: (role) => createAgent(agentSettingsFor(settings, role), { settings, env }),
    backlog: () => watcher.openIssues(),
    wake: (number) => scheduler.wake({ repo, number }),
    onAppend: (number, entries, state) =>
      onProgress({ number, summary: summarise(state), lines: entries.flatMap((entry) => tell(entry, state) ?? []) }),
  };
  const watcher = new Watcher(pipeline, LOCAL_POLL_MS);
  await watcher.start();
  scheduler.start((job) => advance(pipeline, job));

  let stopped = false;
  return {
    idle: async (): Promise<void> => {
      do await scheduler.idle(IDLE_HORIZON_MS);
      while (!stopped && (await watcher.poll()));
    },
    stop: async (): Promise<void> => {
      stopped = true;
      await Promise.all([watcher.stop(), scheduler.stop()]);
      unlock();
    },
  };
}

/** Whoever starts `run` again has most likely mended the key or the command, so it is tried at once. */
async function endTimedPauses({ store }: Project): Promise<void> {
  for (const { scope, until } of await store.pauses.list()) {
    if (until !== undefined) await store.pauses.clear(scope);
  }
}

function limitsOf(settings: Settings): Limits {
  const { max_triagers: triage, max_planners: plan, max_workers: implement, max_reviewers: review } = settings;
  return { lanes: { triage, plan, implement, review, merge: 1 }, runs: settings.max_concurrent_runs };
}
