import type { IssueRef } from "../domain/issue.ts";
import type { Lane, Next } from "../domain/rules/decide.ts";

export interface Limits {
  lanes: Readonly<Record<Lane, number>>;
  /** Over all the lanes in which agents run. */
  runs: number;
  /** Each repository's own limits, which hold as well. */
  repos?: ReadonlyMap<string, Limits>;
  /** No job starts, not even a sync. */
  closed?: boolean;
}

export interface Job {
  issue: IssueRef;
  /** The slot that this job holds. With none it may read and tidy up, and must ask for a slot to run a step. */
  lane: Lane | undefined;
  /** Aborted when the process is stopping. */
  signal: AbortSignal;
  /** Calls `listener` whenever the issue is woken while this job runs. */
  onWake(listener: () => void): void;
  /** Lets another job have the slot, while this one goes on with work that needs no agent. */
  releaseSlot(): void;
}

/** Decides when each issue advances. It never runs two jobs for one issue at once, and never loses a wake. */
export interface Scheduler {
  /** `advance` must not reject. */
  start(advance: (job: Job) => Promise<Next>): void;
  /** `priority` orders the sync jobs of a backlog, so that its urgent issues are the first to ask for a slot. */
  wake(issue: IssueRef, priority?: number): void;
  /** For the jobs that start from now on. */
  setLimits(limits: Limits): void;
  /** Resolves when no job is running or queued, and no retry is due within `horizonMs`. */
  idle(horizonMs: number): Promise<void>;
  /** Starts no further job, and waits for the running ones to end. */
  drain(): Promise<void>;
  /** Aborts the running jobs and waits for them to end. */
  stop(): Promise<void>;
}
