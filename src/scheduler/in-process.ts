import { type IssueRef, keyOf } from "../domain/issue.ts";
import type { Next } from "../domain/rules/decide.ts";
import type { Clock } from "../ports/clock.ts";
import type { Job, Limits, Scheduler } from "../ports/scheduler.ts";
import { JobQueue, type Ticket, UNKNOWN_PRIORITY } from "./job-queue.ts";

type Advance = (job: Job) => Promise<Next>;

/** An issue is in one of these states, or is not tracked at all. */
type Tracked =
  | { state: "queued"; ticket: Ticket }
  | { state: "running"; woken: boolean; listeners: (() => void)[]; abort: AbortController }
  | { state: "sleeping"; next: Next & { at: number }; cancel(): void };

export class InProcessScheduler implements Scheduler {
  readonly #clock: Clock;
  readonly #queue: JobQueue;
  readonly #tracked = new Map<string, Tracked>();
  #advance: Advance | undefined;
  #jobsRunning = 0;
  #idleWaiters: (() => boolean)[] = [];

  constructor(clock: Clock, limits: Limits) {
    this.#clock = clock;
    this.#queue = new JobQueue(limits);
  }

  start(advance: Advance): void {
    this.#advance = advance;
    this.#dispatch();
  }

  wake(issue: IssueRef, priority?: number): void {
    const tracked = this.#tracked.get(keyOf(issue));
    if (tracked?.state === "running") {
      tracked.woken = true;
      for (const listener of tracked.listeners) listener();
      return;
    }
    if (tracked?.state === "sleeping") tracked.cancel();
    if (tracked?.state === "queued") this.#queue.remove(tracked.ticket);
    this.#enqueue(syncTicket(issue, priority));
    this.#dispatch();
  }

  setLimits(limits: Limits): void {
    this.#queue.limits = limits;
    this.#dispatch();
  }

  idle(horizonMs: number): Promise<void> {
    const dueSoon = (tracked: Tracked): boolean =>
      tracked.state === "sleeping" && tracked.next.kind === "retry" && tracked.next.at <= this.#clock.now() + horizonMs;
    return this.#when(() => !this.#advance || ![...this.#tracked.values()].some(dueSoon));
  }

  drain(): Promise<void> {
    this.#advance = undefined;
    for (const tracked of this.#tracked.values()) if (tracked.state === "sleeping") tracked.cancel();
    return this.#when(() => true);
  }

  stop(): Promise<void> {
    const drained = this.drain();
    for (const tracked of this.#tracked.values()) if (tracked.state === "running") tracked.abort.abort();
    return drained;
  }

  /** Resolves once nothing is running and the condition holds. */
  #when(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.#idleWaiters.push(() => {
        if (!condition()) return false;
        resolve();
        return true;
      });
      this.#dispatch();
    });
  }

  #enqueue(ticket: Ticket): void {
    this.#tracked.set(keyOf(ticket.issue), { state: "queued", ticket });
    this.#queue.add(ticket);
  }

  #dispatch(): void {
    while (this.#advance) {
      const ticket = this.#queue.take();
      if (!ticket) break;
      void this.#run(ticket, this.#advance);
    }
    if (this.#jobsRunning === 0) this.#idleWaiters = this.#idleWaiters.filter((settled) => !settled());
  }

  async #run(ticket: Ticket, advance: Advance): Promise<void> {
    const { issue, queue } = ticket;
    const running: Tracked = { state: "running", woken: false, listeners: [], abort: new AbortController() };
    this.#tracked.set(keyOf(issue), running);
    this.#jobsRunning++;
    const next = await advance({
      issue,
      lane: queue === "sync" ? undefined : queue,
      signal: running.abort.signal,
      onWake: (listener) => {
        running.listeners.push(listener);
        if (running.woken) listener();
      },
      releaseSlot: () => {
        this.#queue.remove(ticket);
        this.#dispatch();
      },
    });
    this.#jobsRunning--;
    this.#queue.remove(ticket);
    this.#tracked.delete(keyOf(issue));

    // A wake during the job needs its own sync, since the next job may have to wait for a slot.
    if (running.woken) this.#enqueue(syncTicket(issue));
    else if (next.kind === "queue") this.#enqueue({ issue, queue: next.lane, priority: next.priority });
    else if (next.kind !== "rest" && this.#advance) {
      const cancel = this.#clock.after(next.at - this.#clock.now(), () => this.wake(issue));
      this.#tracked.set(keyOf(issue), { state: "sleeping", next, cancel });
    }
    this.#dispatch();
  }
}

function syncTicket(issue: IssueRef, priority = UNKNOWN_PRIORITY): Ticket {
  return { issue, queue: "sync", priority };
}
