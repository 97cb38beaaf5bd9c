import { setImmediate } from "node:timers/promises";
import { once } from "../../domain/async.ts";
import { ForgeUnavailable, isAbort, messageOf } from "../../domain/errors.ts";
import { exponentialBackoff, type Next } from "../../domain/rules/decide.ts";
import { errorForLog } from "../../domain/rules/problems.ts";
import { advance } from "../../pipeline/advance.ts";
import { withIssueLease } from "../../pipeline/journal.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { endOutage, noteError } from "../../pipeline/problems/outages.ts";
import { restoreAll } from "../../pipeline/restore-all.ts";
import { isTrainJob } from "../../pipeline/train/record.ts";
import { Watcher } from "../../pipeline/watcher.ts";
import { withFields } from "../../ports/log.ts";
import type { Job } from "../../ports/scheduler.ts";
import type { Repository } from "../../ports/workspace.ts";
import { type CleanUp, startCleanUp } from "./clean-up.ts";
import { machineOf } from "./installation-name.ts";
import { notifierOf, storeFailureNotifier } from "./notifier.ts";
import { preflight } from "./preflight.ts";
import type { Project } from "./project.ts";
import { watchSecrets } from "./secrets.ts";

export interface EngineOptions
  extends Pick<
    Pipeline,
    "installation" | "dailyBudgetUsd" | "startedAt" | "checkSlots" | "followsPolicy" | "pollMs" | "wake" | "onAppend"
  > {
  /** A worker only works: another process watches the forge. */
  watches: boolean;
  /** Without it, a label is created only when it is first applied. */
  prepares: boolean;
  takeOver: boolean;
}

const FIRST_RETRY_MS = 5000;

/** One repository's pipeline, from its first step to the end of the process. */
export class Engine {
  readonly project: Project;
  readonly watcher: Watcher | undefined;
  /** Fetches and checks the repository, once. A failure is not kept, so the next call tries again. */
  readonly ready = once(() => this.#assemble());
  /** No step may come before this, or it would go by a budget that lacks what a lost journal had spent. */
  readonly #restored = once(async () => {
    await restoreAll({ ...this.project, ...this.#options, ...this.#keeper }, this.#options.takeOver);
    await endOutage(this.#keeper, `restore:${this.project.name}`);
  });
  readonly #options: EngineOptions;
  /** What it takes to note a failure, even before there is a pipeline. */
  readonly #keeper: Pick<Pipeline, "repo" | "store" | "clock" | "secrets" | "onStoreFailure">;
  #cleanUp: CleanUp | undefined;
  #failure: { strikes: number; until: number } | undefined;
  #cancelRetry: (() => void) | undefined;
  #stopped = false;

  constructor(project: Project, options: EngineOptions) {
    this.project = project;
    this.#options = options;
    const { name: repo, store, clock } = project;
    const secrets = watchSecrets(project);
    this.#keeper = {
      repo,
      store,
      clock,
      secrets,
      onStoreFailure: storeFailureNotifier(project, secrets),
    };
    this.watcher = options.watches ? new Watcher({ ...project, ...options, ...this.#keeper }) : undefined;
  }

  async watch(): Promise<void> {
    const { forge, log, name } = this.project;
    if (this.#options.prepares) {
      await forge.prepare?.().catch((error: unknown) => log.warn(`Could not prepare ${name}: ${messageOf(error)}`));
    }
    if (!this.#stopped) await this.watcher?.start();
    // If this fails, the first job tries it again.
    await this.#restored().catch(() => undefined);
  }

  /** Among several repositories, one that cannot start says so and keeps trying, and the others go on. */
  async keepWatching(): Promise<void> {
    await this.watch().catch((error: unknown) => {
      if (this.#stopped) return;
      const { clock } = this.project;
      this.#cancelRetry = clock.after(this.#fail(error) - clock.now(), () => void this.keepWatching());
    });
  }

  async advance(job: Job): Promise<Next> {
    if (this.#failure && this.#failure.until > this.project.clock.now()) return this.#handBack(this.#failure.until);
    // SQLite's calls never yield, so a sweep over many issues would starve the dashboard and the timers.
    await setImmediate();
    try {
      const pipeline = await this.ready();
      if (this.#options.watches) await this.#restoreOrReport();
      // The scheduler takes no more of these jobs, so the next goes to another process.
      if (!(await pipeline.followsPolicy())) return { kind: "retry", at: this.project.clock.now() };
      const before = this.#failure;
      const { number } = job.issue;
      const isTrain = isTrainJob(number);
      const log = isTrain ? pipeline.log : withFields(pipeline.log, { issue: number });
      const next = await withIssueLease(pipeline, number, () => advance({ ...pipeline, log }, job));
      log.debug?.(`${isTrain ? "The merge train" : `#${number}`}: ${job.lane ?? "sync"} job done; next: ${next.kind}`);
      if (this.#failure === before) this.#failure = undefined;
      return next;
    } catch (error) {
      return this.#handBack(this.#fail(error));
    }
  }

  async idle(): Promise<void> {
    await this.#cleanUp?.idle();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#cancelRetry?.();
    await Promise.all([this.watcher?.stop(), this.#cleanUp?.stop()]);
  }

  async #restoreOrReport(): Promise<void> {
    const { name, clock } = this.project;
    await this.#restored().catch(async (error: unknown) => {
      await noteError(this.#keeper, `restore:${name}`, { for: "forge", error, nextTry: clock.now() });
      throw error;
    });
  }

  /** In a fleet the trouble may be this machine's alone, so another is soon offered the job. */
  #handBack(until: number): Next {
    const { settings, clock } = this.project;
    return settings.database_url === undefined
      ? { kind: "retry", at: until }
      : { kind: "poll", at: clock.now() + FIRST_RETRY_MS };
  }

  /** Returns when to try again. Jobs that meet the same trouble together count once. */
  #fail(error: unknown): number {
    const { clock, log, name } = this.project;
    if (this.#failure && this.#failure.until > clock.now()) return this.#failure.until;
    const strikes = (this.#failure?.strikes ?? 0) + 1;
    const announced = error instanceof ForgeUnavailable ? error.until : undefined;
    this.#failure = { strikes, until: announced ?? clock.now() + exponentialBackoff(FIRST_RETRY_MS, strikes) };
    if (!isAbort(error)) log.error(`${name} cannot be worked on, and will be tried again: ${errorForLog(error)}`);
    return this.#failure.until;
  }

  async #openRepository(): Promise<Repository> {
    const { project } = this;
    // A worker's trouble may be its machine's alone, and the other machines go on.
    const keeper = this.#options.watches && this.#keeper;
    const outage = `start:${project.name}`;
    try {
      const repository = await preflight(project);
      // Opened now, so that a sandbox that is required and missing stops the start.
      await project.sandbox();
      if (keeper) await endOutage(keeper, outage);
      return repository;
    } catch (error) {
      if (keeper) await noteError(keeper, outage, { for: "error", error, nextTry: project.clock.now() });
      throw error;
    }
  }

  async #assemble(): Promise<Pipeline> {
    const { project, watcher } = this;
    const { settings, forge, clock, log } = project;
    const { watches: _watches, prepares: _prepares, takeOver, ...shared } = this.#options;
    const repository = await this.#openRepository();
    const owned = new Set<number>();
    const pipeline: Pipeline = {
      ...{ settings, forge, repository, log },
      ...this.#keeper,
      ...shared,
      settingsFile: project.settingsFile,
      machine: machineOf(project),
      mayRunCode: settings.sandbox === "off" || (await project.sandbox()).kind !== "none",
      agentFor: project.agentFor,
      fallbackFor: project.fallbackFor,
      notify: notifierOf(project),
      mayTakeOver: (number) => takeOver && !owned.has(number),
      onOwned: (number) => void (takeOver && owned.add(number)),
      onRead: (issue) => watcher?.noteRead(issue),
      onUnavailable: (error) => void this.#fail(error),
      backlog: async () => watcher?.openIssues() ?? forge.listIssues(clock.now()),
    };
    if (!this.#stopped) this.#cleanUp = startCleanUp(pipeline, project.folders);
    return pipeline;
  }
}
