import { createAgent } from "../agents/index.ts";
import { agentSettingsFor, type Settings } from "../domain/settings.ts";
import { tell } from "../domain/story.ts";
import { type Summary, summarise } from "../domain/summary.ts";
import { advance } from "../pipeline/advance.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { Watcher } from "../pipeline/watcher.ts";
import type { WebhookHint } from "../ports/forge-server.ts";
import { InProcessScheduler, type Limits } from "../scheduler/in-process.ts";
import { lockRun } from "../store/run-lock.ts";
import { startCleanUp, withIssue } from "./clean-up.ts";
import { installationOf } from "./home.ts";
import { postNotification } from "./notifier.ts";
import { preflight } from "./preflight.ts";
import type { Project } from "./project.ts";
import { watchSecrets } from "./secrets.ts";

export interface Progress {
  number: number;
  summary: Summary;
  /** What just happened, in plain words. */
  lines: readonly string[];
}

export interface RunningPipeline {
  /** Resolves once nothing can move without a person or an outside event. */
  idle(): Promise<void>;
  /** Looks at once at what a webhook names. */
  hint(hint: WebhookHint): Promise<void>;
  /** Stops the runs under way, keeping their work. */
  stop(): Promise<void>;
}

export interface RunOptions {
  onProgress(progress: Progress): void;
  /** Take issues that another installation has begun. */
  takeOver?: boolean;
}

const LOCAL_POLL_MS = 200;
const IDLE_HORIZON_MS = 60_000;

export async function startPipeline(
  project: Project,
  { onProgress, takeOver = false }: RunOptions,
): Promise<RunningPipeline> {
  const { name: repo, settings, forge, store, clock, log, env } = project;
  const unlock = await lockRun(project.home);
  const repository = await preflight(project);
  const sandbox = await project.sandbox();
  await endTimedPauses(project);

  const scheduler = new InProcessScheduler(clock, limitsOf(settings));
  const notifyUrl = settings.notify_url;
  const owned = new Set<number>();
  const pipeline: Pipeline = {
    ...{ repo, settings, forge, repository, store, clock, log },
    installation: installationOf(project.home),
    agentFor: (role) => createAgent(agentSettingsFor(settings, role), { settings, env, sandbox }),
    secrets: watchSecrets(project),
    notify: notifyUrl === undefined ? undefined : (text) => postNotification(notifyUrl, text),
    pollMs: forge.server ? settings.poll_interval * 1000 : LOCAL_POLL_MS,
    mayTakeOver: (number) => takeOver && !owned.has(number),
    onOwned: (number) => void (takeOver && owned.add(number)),
    onRead: (issue) => watcher.noteRead(issue),
    backlog: () => watcher.openIssues(),
    wake: (number) => scheduler.wake({ repo, number }),
    onAppend: (number, entries, state) =>
      onProgress({ number, summary: summarise(state), lines: entries.flatMap((entry) => tell(entry, state) ?? []) }),
  };
  const watcher = new Watcher(pipeline);
  await watcher.start();
  scheduler.start((job) => withIssue(pipeline, job.issue.number, () => advance(pipeline, job)));
  const cleanUp = startCleanUp(pipeline, project.folders);

  let stopped = false;
  return {
    hint: (hint: WebhookHint): Promise<void> => watcher.hint(hint),
    idle: async (): Promise<void> => {
      do await scheduler.idle(IDLE_HORIZON_MS);
      while (!stopped && (await watcher.poll()));
      await cleanUp.idle();
    },
    stop: async (): Promise<void> => {
      stopped = true;
      project.interrupt();
      await Promise.all([watcher.stop(), scheduler.stop(), cleanUp.stop()]);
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
