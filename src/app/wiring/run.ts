import { UsageError } from "../../domain/errors.ts";
import type { IssueHeader } from "../../domain/issue.ts";
import { summarise } from "../../domain/journal/summary.ts";
import { describeEvent } from "../../domain/text/story.ts";
import type { CheckSlots } from "../../pipeline/checks/slots.ts";
import { recheckRedBases } from "../../pipeline/checks/verdicts.ts";
import type { WebhookHint } from "../../ports/forge-server.ts";
import type { Scheduler } from "../../ports/scheduler.ts";
import type { SummaryRow } from "../../ports/store.ts";
import { InProcessScheduler } from "../../scheduler/in-process.ts";
import { lockRun } from "../../store/run-lock.ts";
import { Engine } from "./engine.ts";
import type { Installation } from "./installation.ts";
import { nameOf } from "./installation-name.ts";
import { recordStore } from "./last-store.ts";
import { checkSlotsOf, jobLimitsOf } from "./limits.ts";
import { paceOf } from "./pacing.ts";
import type { Project } from "./project.ts";
import { startUpkeep, type Upkeep } from "./upkeep.ts";

export interface RunningPipeline {
  /** Resolves once nothing can move without a person, an outside event, or a wait of more than `horizonMs`. */
  idle(horizonMs?: number): Promise<void>;
  /** Wakes the issues that a webhook names. `repo` is the project's name. */
  hint(hint: WebhookHint): Promise<void>;
  /** The repository's open issues, as last seen. */
  backlog(repo: string): readonly IssueHeader[];
  /** Takes no new step, and resolves when those under way have ended. */
  drain(): Promise<void>;
  /** Stops the runs under way, keeping their work. */
  stop(): Promise<void>;
}

export interface RunOptions {
  /** `lines` say what just happened, in plain words. There are none for what happened on another machine. */
  onProgress(summary: SummaryRow, lines: readonly string[]): void;
  /** Take issues that another installation has begun. */
  takeOver?: boolean;
  /** Only work, for a fleet in which another process watches. */
  worker?: boolean;
}

const IDLE_HORIZON_MS = 60_000;

export async function startPipeline(installation: Installation, options: RunOptions): Promise<RunningPipeline> {
  const { fleet, store, home } = installation;
  if (options.worker && !fleet)
    throw new UsageError("A worker takes its steps from Postgres. Set database_url, or use `run`.");
  const unlock = await lockRun(home);
  recordStore(home, fleet?.url);
  if (!options.worker) await endTimedPauses(installation);
  const name = await nameOf(installation);
  const scheduler = await openScheduler(installation);
  const checkSlots = checkSlotsOf(installation);
  const upkeep = await startUpkeep(installation, { scheduler, checkSlots, worker: options.worker ?? false }).catch(
    (error: unknown) => {
      // The scheduler's rounds would keep the process alive.
      installation.interrupt();
      return scheduler.stop().then(() => Promise.reject(error));
    },
  );
  const engines = createEngines(installation, { name, scheduler, checkSlots, upkeep }, options);
  const all = [...engines.values()];
  const stopHearing = options.worker
    ? undefined
    : fleet?.onAppend(async (issue) => {
        const summary = engines.has(issue.repo) && (await store.journals.summary(issue).catch(() => undefined));
        if (summary) options.onProgress(summary, []);
      });

  let stopped = false;
  const stop = async (): Promise<void> => {
    stopped = true;
    stopHearing?.();
    installation.interrupt();
    await Promise.all([scheduler.stop(), ...all.map((engine) => engine.stop())]);
    // The scheduler's queries do not count towards the stop's time limit for Postgres, but the upkeep's do. So the
    // upkeep goes on until the scheduler has stopped, or a frozen server would hold that up.
    await upkeep.stop();
    unlock();
  };
  const watching = await startWatching(all, options).catch((error: unknown) =>
    stop().then(() => Promise.reject(error)),
  );
  scheduler.start(async (job) => (await engines.get(job.issue.repo)?.advance(job)) ?? { kind: "rest" });

  const anyChange = async (): Promise<boolean> =>
    (await Promise.all(all.map(({ watcher }) => watcher?.poll().catch(() => false)))).includes(true);
  return {
    hint: async (hint: WebhookHint): Promise<void> => engines.get(hint.repo)?.watcher?.hint(hint),
    idle: async (horizonMs = IDLE_HORIZON_MS): Promise<void> => {
      await Promise.all(watching);
      do await scheduler.idle(horizonMs);
      while (!stopped && (await anyChange()));
      await Promise.all(all.map((engine) => engine.idle()));
    },
    backlog: (repo) => engines.get(repo)?.watcher?.openIssues() ?? [],
    drain: () => scheduler.drain(),
    stop,
  };
}

/** A lone repository that cannot work ends the command. Among several, each is fetched when it first has work. */
async function startWatching(engines: readonly Engine[], { worker }: RunOptions): Promise<readonly Promise<void>[]> {
  const [only, another] = engines;
  if (!only || another) return worker ? [] : engines.map((engine) => engine.keepWatching());
  await only.ready();
  if (!worker) await only.watch();
  return [];
}

function createEngines(
  { projects, settings, clock }: Installation,
  {
    name,
    scheduler,
    checkSlots,
    upkeep,
  }: { name: string; scheduler: Scheduler; checkSlots: CheckSlots; upkeep: Upkeep },
  { onProgress, takeOver = false, worker }: RunOptions,
): Map<string, Engine> {
  const engineOf = (project: Project): Engine => {
    const repo = project.name;
    return new Engine(project, {
      ...{ installation: name, takeOver, watches: !worker, checkSlots, startedAt: clock.now() },
      dailyBudgetUsd: () => settings.max_daily_cost_usd,
      followsPolicy: () => upkeep.followsPolicy(project),
      ...paceOf(project, projects),
      wake: (number, priority) => scheduler.wake({ repo, number }, priority),
      onAppend: (number, entries, state) =>
        onProgress(
          { repo, number, ...summarise(state) },
          entries.flatMap((entry) => describeEvent(entry, state) ?? []),
        ),
    });
  };
  return new Map(projects.map((project) => [project.name, engineOf(project)]));
}

async function openScheduler(installation: Installation): Promise<Scheduler> {
  const { projects, fleet, clock, log } = installation;
  const limits = jobLimitsOf(installation, () => false);
  if (!fleet) return new InProcessScheduler(clock, limits);
  const { openFleetScheduler } = await import("../../scheduler/fleet/index.ts");
  return openFleetScheduler(fleet.url, {
    limits,
    repos: projects.map(({ name }) => name),
    clock,
    log,
    link: fleet.link,
  });
}

/** Whoever starts `run` again has most likely fixed the key, the command or the base, so it is tried at once. */
async function endTimedPauses({ store }: Installation): Promise<void> {
  for (const { scope, until } of await store.pauses.list()) {
    if (until !== undefined) await store.pauses.clear(scope);
  }
  await recheckRedBases(store);
}
