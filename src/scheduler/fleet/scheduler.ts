import { messageOf } from "../../domain/errors.ts";
import { type IssueRef, keyOf } from "../../domain/issue.ts";
import type { Next } from "../../domain/rules/decide.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Log } from "../../ports/log.ts";
import type { Job, Limits, Scheduler } from "../../ports/scheduler.ts";
import { LOOK } from "./bands.ts";
import { HeldJob } from "./held-job.ts";
import type { Jobs, Tally } from "./jobs.ts";
import { nextTurn } from "./next-band.ts";

interface Options {
  limits: Limits;
  clock: Clock;
  log: Log;
  leaseMs: number;
}

/** A round follows every announcement. This one is for heartbeats, take-overs and announcements that went astray. */
const ROUND_MS = 1000;

/**
 * Talks to Postgres in rounds, one at a time. What a round fails to write is still here for the next, and a job sent
 * twice costs only a look, so an outage needs no path of its own.
 */
export class FleetScheduler implements Scheduler {
  readonly #jobs: Jobs;
  readonly #options: Options;
  readonly #held = new Set<HeldJob>();
  readonly #wakes = new Map<string, { issue: IssueRef; urgency: number }>();
  readonly #waiters = new Set<{ horizonMs: number; resolve(): void }>();
  #served: readonly string[] = [];
  #advance: ((job: Job) => Promise<Next>) | undefined;
  #stopping = false;
  #failed = false;
  #prompted = Promise.resolve();
  #prompt = (): void => undefined;
  #rounds: Promise<void> | undefined;

  constructor(jobs: Jobs, options: Options) {
    this.#jobs = jobs;
    this.#options = options;
  }

  async open(): Promise<void> {
    await this.#jobs.open(
      () => this.#prompt(),
      (error) => this.#noteFailure(error),
    );
    this.#rounds = this.#keepGoing();
  }

  start(advance: (job: Job) => Promise<Next>): void {
    this.#advance = advance;
    this.#prompt();
  }

  wake(issue: IssueRef, urgency = 0): void {
    this.#wakes.set(keyOf(issue), { issue, urgency });
    this.#prompt();
  }

  idle(horizonMs: number): Promise<void> {
    const settled = new Promise<void>((resolve) => this.#waiters.add({ horizonMs, resolve }));
    this.#prompt();
    return Promise.race([settled, this.#rounds]);
  }

  drain(): Promise<void> {
    this.#advance = undefined;
    return this.idle(0);
  }

  async stop(): Promise<void> {
    this.#advance = undefined;
    this.#stopping = true;
    for (const job of this.#held) job.abort();
    this.#prompt();
    await this.#rounds;
  }

  async #keepGoing(): Promise<void> {
    for (let last = false; !last; ) {
      last = this.#stopping && [...this.#held].every(({ state }) => state === "ended");
      this.#prompted = new Promise((resolve) => {
        this.#prompt = resolve;
      });
      // If the last round fails, the jobs' leases run out and others take them.
      const restMs = await this.#round().catch((error: unknown) => this.#noteFailure(error));
      const cancel = this.#options.clock.after(restMs ?? ROUND_MS, this.#prompt);
      if (!last) await this.#prompted;
      cancel();
    }
    await this.#jobs.close();
  }

  /** Returns how long the next round can wait. */
  async #round(): Promise<number> {
    const waiters = [...this.#waiters];
    await this.#sendHeartbeats();
    await this.#report();
    await this.#jobs.adoptAbandoned();
    const tallies = await this.#jobs.tally();
    await this.#fillSlots(tallies);
    await this.#deliverWakes();
    this.#begin();

    for (const waiter of waiters.filter(({ horizonMs }) => this.#isIdle(tallies, horizonMs))) {
      this.#waiters.delete(waiter);
      waiter.resolve();
    }
    return Math.min(ROUND_MS, ...tallies.map(({ timerInMs }) => timerInMs ?? ROUND_MS));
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

  /** What follows from a job is sent before the job is removed, so a crash loses nothing and nobody sees a false idle. */
  async #report(): Promise<void> {
    const ended = [...this.#held].filter(({ state }) => state === "ended");
    const wakes = [...this.#wakes];
    for (const [key, { issue, urgency }] of wakes) {
      // A backlog of thousands takes longer to send than a lease lasts.
      await this.#sendHeartbeats();
      this.#wakes.delete(key);
      await this.#jobs.send(issue, { slot: "look", urgency }).catch((error: unknown) => {
        this.#wakes.set(key, { issue, urgency });
        throw error;
      });
    }
    for (const job of ended) {
      if (!job.lost) await this.#sendNext(job.ticket.issue, job.next);
      await this.#jobs.remove(job.ticket);
      this.#held.delete(job);
    }
    if (wakes.length + ended.length > 0) await this.#jobs.announce();
  }

  async #sendNext(issue: IssueRef, next: Next | undefined): Promise<void> {
    if (!next) await this.#jobs.send(issue, LOOK);
    else if (next.kind === "queue") await this.#jobs.send(issue, { slot: next.lane, urgency: next.priority });
    else if (next.kind !== "rest") {
      await this.#jobs.send(issue, LOOK, { kind: next.kind, inMs: next.at - this.#options.clock.now() });
    }
  }

  async #fillSlots(surveyed: readonly Tally[]): Promise<void> {
    const { clock, leaseMs, limits } = this.#options;
    const tallies = surveyed.map((tally) => ({ ...tally }));
    while (this.#advance) {
      const tickets = [...this.#held].map(({ ticket }) => ticket);
      const turn = nextTurn(tallies, tickets, limits, this.#served);
      if (!turn) return;
      const at = clock.now();
      const ticket = await this.#jobs.fetch(turn.repo, turn.band);
      turn.ready = ticket ? turn.ready - 1 : 0;
      if (!ticket) continue;
      turn.running += 1;
      if (turn.band.slot !== "look") this.#served = [...this.#served.filter((repo) => repo !== turn.repo), turn.repo];
      const job = new HeldJob(ticket, clock, leaseMs);
      job.renewed(at);
      this.#held.add(job);
    }
  }

  /** A wake is a look that is queued behind a held job. A round that failed may have deleted some without hearing of it. */
  async #deliverWakes(): Promise<void> {
    const held = [...this.#held];
    const woken = await this.#jobs.absorb(held.map(({ ticket }) => ticket));
    for (const job of held) if (this.#failed || woken.includes(job.ticket)) job.wake();
    if (this.#failed) this.#options.log.info("The job queue in Postgres answers again.");
    this.#failed = false;
  }

  #begin(): void {
    for (const job of [...this.#held].filter(({ state }) => state === "fetched")) {
      // A thawed process can fetch the very job that it lost, while the first attempt is still ending.
      const key = keyOf(job.ticket.issue);
      if ([...this.#held].some(({ state, ticket }) => state === "running" && keyOf(ticket.issue) === key)) continue;
      if (this.#advance) void job.run(this.#advance).then(() => this.#prompt());
      else {
        job.abort();
        this.#prompt();
      }
    }
  }

  /** A process that takes no more jobs waits only for its own. */
  #isIdle(tallies: readonly Tally[], horizonMs: number): boolean {
    if (this.#held.size > 0 || this.#wakes.size > 0) return false;
    const busy = ({ running, ready, retryInMs }: Tally): boolean =>
      running + ready > 0 || (retryInMs !== null && retryInMs <= horizonMs);
    return !this.#advance || !tallies.some(busy);
  }

  #noteFailure(error: unknown): undefined {
    if (!this.#failed) this.#options.log.warn(`Cannot reach the job queue, and will keep trying: ${messageOf(error)}`);
    this.#failed = true;
  }
}
