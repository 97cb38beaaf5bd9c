import { messageOf } from "../../domain/errors.ts";
import { type IssueRef, keyOf } from "../../domain/issue.ts";
import type { Next } from "../../domain/rules/decide.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Log } from "../../ports/log.ts";
import type { Job, Limits, Scheduler } from "../../ports/scheduler.ts";
import { SYNC } from "./bands.ts";
import { HeldJob } from "./held-job.ts";
import type { BandCounts, Jobs } from "./jobs.ts";
import { nextBand } from "./next-band.ts";

interface Options {
  limits: Limits;
  clock: Clock;
  log: Log;
  leaseMs: number;
}

/** Every notification triggers a round. This timer covers heartbeats, take-overs and lost notifications. */
const ROUND_MS = 1000;
/** How long a drain waits for Postgres to take its jobs back. After that their leases run out instead. */
const HAND_BACK_MS = 5000;

/**
 * Updates Postgres in rounds, one at a time. Whatever a round fails to write is retried in the next, and a duplicate
 * job costs only a sync, so an outage needs no special handling.
 */
export class FleetScheduler implements Scheduler {
  readonly #jobs: Jobs;
  readonly #options: Options;
  readonly #held = new Set<HeldJob>();
  readonly #wakes = new Map<string, { issue: IssueRef; urgency: number }>();
  readonly #waiters = new Set<{ horizonMs: number; resolve(): void }>();
  #recentRepos: readonly string[] = [];
  #advance: ((job: Job) => Promise<Next>) | undefined;
  #stopping = false;
  #failed = false;
  #triggered = Promise.resolve();
  #triggerRound = (): void => undefined;
  #rounds: Promise<void> | undefined;

  constructor(jobs: Jobs, options: Options) {
    this.#jobs = jobs;
    this.#options = options;
  }

  async open(): Promise<void> {
    await this.#jobs.open(
      () => this.#triggerRound(),
      (error) => this.#noteFailure(error),
    );
    this.#rounds = this.#loop();
  }

  start(advance: (job: Job) => Promise<Next>): void {
    this.#advance = advance;
    this.#triggerRound();
  }

  wake(issue: IssueRef, urgency = 0): void {
    this.#wakes.set(keyOf(issue), { issue, urgency });
    this.#triggerRound();
  }

  setLimits(limits: Limits): void {
    this.#options.limits = limits;
    this.#triggerRound();
  }

  idle(horizonMs: number): Promise<void> {
    const settled = new Promise<void>((resolve) => this.#waiters.add({ horizonMs, resolve }));
    this.#triggerRound();
    return Promise.race([settled, this.#rounds]);
  }

  /** Resolves even while Postgres is down: a job whose heartbeats fail is aborted, and the hand-back has a time limit. */
  async drain(): Promise<void> {
    this.#advance = undefined;
    const handedBack = this.idle(0);
    await Promise.all([...this.#held].map(({ over }) => over));
    await new Promise<void>((resolve) => {
      const cancel = this.#options.clock.after(HAND_BACK_MS, resolve);
      void handedBack.finally(cancel).then(resolve, resolve);
    });
  }

  async stop(): Promise<void> {
    this.#advance = undefined;
    this.#stopping = true;
    for (const job of this.#held) job.abort();
    this.#triggerRound();
    await this.#rounds;
  }

  async #loop(): Promise<void> {
    for (let last = false; !last; ) {
      last = this.#stopping && [...this.#held].every(({ state }) => state === "ended");
      this.#triggered = new Promise((resolve) => {
        this.#triggerRound = resolve;
      });
      // If the last round fails, the jobs' leases run out and others take them.
      const delayMs = await this.#round().catch((error: unknown) => this.#noteFailure(error));
      const cancel = this.#options.clock.after(delayMs ?? ROUND_MS, this.#triggerRound);
      if (!last) await this.#triggered;
      cancel();
    }
    await this.#jobs.close();
  }

  /** Returns how long the next round can wait. */
  async #round(): Promise<number> {
    const waiters = [...this.#waiters];
    await this.#sendHeartbeats();
    await this.#flush();
    await this.#jobs.requeueAbandoned();
    const bands = await this.#jobs.countByBand();
    await this.#fillSlots(bands);
    await this.#deliverWakes();
    this.#startJobs();

    for (const waiter of waiters.filter(({ horizonMs }) => this.#isIdle(bands, horizonMs))) {
      this.#waiters.delete(waiter);
      waiter.resolve();
    }
    return Math.min(ROUND_MS, ...bands.map(({ timerInMs }) => timerInMs ?? ROUND_MS));
  }

  async #sendHeartbeats(): Promise<void> {
    for (const job of [...this.#held].filter(({ needsHeartbeat }) => needsHeartbeat)) {
      const at = this.#options.clock.now();
      job.lost = !(await this.#jobs.renew(job.ticket));
      if (job.lost) {
        this.#options.log.warn(`${keyOf(job.ticket.issue)} went back to the fleet: this process was silent too long.`);
        job.abort();
      } else job.renewed(at);
    }
  }

  /** Sends a job's successor before removing the job, so that a crash loses nothing and the queue never seems idle. */
  async #flush(): Promise<void> {
    const ended = [...this.#held].filter(({ state }) => state === "ended");
    const wakes = [...this.#wakes];
    for (const [key, { issue, urgency }] of wakes) {
      // A backlog of thousands takes longer to send than a lease lasts.
      await this.#sendHeartbeats();
      this.#wakes.delete(key);
      await this.#jobs.send(issue, { slot: "sync", urgency }).catch((error: unknown) => {
        this.#wakes.set(key, { issue, urgency });
        throw error;
      });
    }
    for (const job of ended) {
      if (!job.lost) await this.#sendNext(job.ticket.issue, job.next);
      await this.#jobs.remove(job.ticket);
      this.#held.delete(job);
    }
    if (wakes.length + ended.length > 0) await this.#jobs.notify();
  }

  async #sendNext(issue: IssueRef, next: Next | undefined): Promise<void> {
    if (!next) await this.#jobs.send(issue, SYNC);
    else if (next.kind === "queue") await this.#jobs.send(issue, { slot: next.lane, urgency: next.priority });
    else if (next.kind !== "rest") {
      await this.#jobs.send(issue, SYNC, { kind: next.kind, inMs: next.at - this.#options.clock.now() });
    }
  }

  async #fillSlots(counted: readonly BandCounts[]): Promise<void> {
    const { clock, leaseMs } = this.#options;
    const bands = counted.map((counts) => ({ ...counts }));
    while (this.#advance) {
      const tickets = [...this.#held].filter(({ holdsSlot }) => holdsSlot).map(({ ticket }) => ticket);
      const picked = nextBand(bands, tickets, this.#options.limits, this.#recentRepos);
      if (!picked) return;
      const at = clock.now();
      const ticket = await this.#jobs.fetch(picked.repo, picked.band);
      picked.ready = ticket ? picked.ready - 1 : 0;
      if (!ticket) continue;
      picked.running += 1;
      if (picked.band.slot !== "sync")
        this.#recentRepos = [...this.#recentRepos.filter((repo) => repo !== picked.repo), picked.repo];
      const job = new HeldJob(ticket, clock, leaseMs);
      job.renewed(at);
      this.#held.add(job);
      // A stop that came during the fetch has missed this job.
      if (this.#stopping) job.abort();
    }
  }

  /**
   * A wake arrives as a sync queued behind a held job. A failed round may have deleted some unnoticed, so wake all
   * then.
   */
  async #deliverWakes(): Promise<void> {
    const held = [...this.#held];
    const woken = await this.#jobs.deleteQueuedBehind(held.map(({ ticket }) => ticket));
    for (const job of held) if (this.#failed || woken.includes(job.ticket)) job.wake();
    if (this.#failed) this.#options.log.info("The job queue in Postgres answers again.");
    this.#failed = false;
  }

  #startJobs(): void {
    for (const job of [...this.#held].filter(({ state }) => state === "fetched")) {
      // After a stall, this process can fetch the same job that it lost while the first attempt is still ending.
      const key = keyOf(job.ticket.issue);
      if ([...this.#held].some(({ state, ticket }) => state === "running" && keyOf(ticket.issue) === key)) continue;
      const nextRound = (): void => this.#triggerRound();
      if (this.#advance) void job.run(this.#advance, nextRound).then(nextRound);
      else {
        job.abort();
        nextRound();
      }
    }
  }

  /** A process that takes no more jobs waits only for its own. */
  #isIdle(bands: readonly BandCounts[], horizonMs: number): boolean {
    if (this.#held.size > 0 || this.#wakes.size > 0) return false;
    const busy = ({ running, ready, retryInMs }: BandCounts): boolean =>
      running + ready > 0 || (retryInMs !== null && retryInMs <= horizonMs);
    return !this.#advance || !bands.some(busy);
  }

  #noteFailure(error: unknown): undefined {
    if (!this.#failed) this.#options.log.warn(`Cannot reach the job queue, and will keep trying: ${messageOf(error)}`);
    this.#failed = true;
  }
}
