import type { Lane, Next } from "../domain/decide.ts";
import type { IssueRef } from "../domain/issue.ts";

export interface Job {
  issue: IssueRef;
  /** The slot that this job holds. With none it may read and tidy up, and must ask for a slot to run a step. */
  lane: Lane | undefined;
  /** Aborted when the process is stopping. */
  signal: AbortSignal;
  /** Calls `listener` whenever the issue is woken while this job runs. */
  onWake(listener: () => void): void;
}

/** Decides when each issue advances. It never runs two jobs for one issue at once, and never loses a wake. */
export interface Scheduler {
  /** `advance` must not reject. */
  start(advance: (job: Job) => Promise<Next>): void;
  wake(issue: IssueRef): void;
  /** Resolves when no job is running or queued, and no retry is due within `horizonMs`. */
  idle(horizonMs: number): Promise<void>;
  /** Aborts the running jobs and waits for them to end. */
  stop(): Promise<void>;
}
