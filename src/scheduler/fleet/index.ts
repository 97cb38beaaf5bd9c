import { messageOf, UserError } from "../../domain/errors.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Log } from "../../ports/log.ts";
import type { Limits, Scheduler } from "../../ports/scheduler.ts";
import { Jobs, type Link } from "./jobs.ts";
import { FleetScheduler } from "./scheduler.ts";

interface FleetOptions {
  limits: Limits;
  /** The repositories that this process can work on. */
  repos: readonly string[];
  clock: Clock;
  log: Log;
  link?: Link;
  /** How long a worker keeps its jobs without a heartbeat. pg-boss's minimum is 10. */
  leaseSeconds?: number;
}

/** Long enough to survive a restart of Postgres, and short enough for a take-over within a minute. */
const LEASE_SECONDS = 30;

export async function openFleetScheduler(url: string, options: FleetOptions): Promise<Scheduler> {
  const { limits, repos, clock, log, link, leaseSeconds = LEASE_SECONDS } = options;
  const jobs = new Jobs(url, repos, leaseSeconds, link);
  const scheduler = new FleetScheduler(jobs, { limits, clock, log, leaseMs: leaseSeconds * 1000 });
  try {
    await scheduler.open();
    return scheduler;
  } catch (error) {
    await jobs.close();
    throw new UserError(
      `Cannot open the job queue in Postgres: ${messageOf(error)}. Check database_url, and that its user may create a schema.`,
    );
  }
}
