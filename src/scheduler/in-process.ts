import type { Lane, Next } from "../domain/decide.ts";
import type { IssueRef } from "../domain/issue.ts";
import type { Clock } from "../ports/clock.ts";
import type { Job, Scheduler } from "../ports/scheduler.ts";
import { Line } from "./line.ts";

export interface Limits {
  lanes: Readonly<Record<Lane, number>>;
  /** Over all the lanes in which agents run. */
  runs: number;
}

/** `look` is the queue of jobs that hold no slot: they only read the forge and tidy up. */
type Queue = Lane | "look";

/** Later stages go first, so that work in progress is finished before more is begun. */
const PRIORITY: readonly Queue[] = ["look", "merge", "review", "implement", "plan", "triage"];
const MAX_LOOKS = 4;

interface Tracked {
  issue: IssueRef;
  queued?: Queue;
  running?: { woken: boolean; listeners: (() => void)[]; abort: AbortController };
  timer?: { next: Next & { at: number }; cancel(): void };
}

/**
 * Dispatches by hand, because a job needs a free slot under two limits at once. With nested queues,
 * a job that waited for the second would sit on the first.
 */
export class InProcessScheduler implements Scheduler {
  readonly #clock: Clock;
  readonly #limits: Limits;
  readonly #tracked = new Map<string, Tracked>();
  readonly #queues = new Map<Queue, Line<Tracked>>(PRIORITY.map((queue) => [queue, new Line()]));
  readonly #running = new Map<Tracked, Queue>();
  #advance: ((job: Job) => Promise<Next>) | undefined;
  #onQuiet: (() => boolean)[] = [];

  constructor(clock: Clock, limits: Limits) {
    this.#clock = clock;
    this.#limits = limits;
  }

  start(advance: (job: Job) => Promise<Next>): void {
    this.#advance = advance;
    this.#dispatch();
  }

  wake(issue: IssueRef): void {
    const tracked = this.#tracked.get(keyOf(issue)) ?? { issue };
    this.#tracked.set(keyOf(issue), tracked);
    if (tracked.running) {
      tracked.running.woken = true;
      for (const listener of tracked.running.listeners) listener();
    } else {
      this.#enqueue(tracked, "look");
      this.#dispatch();
    }
  }

  idle(horizonMs: number): Promise<void> {
    const dueSoon = ({ timer }: Tracked): boolean =>
      timer?.next.kind === "retry" && timer.next.at <= this.#clock.now() + horizonMs;
    return this.#when(() => !this.#advance || ![...this.#tracked.values()].some(dueSoon));
  }

  stop(): Promise<void> {
    this.#advance = undefined;
    for (const { timer, running } of this.#tracked.values()) {
      timer?.cancel();
      running?.abort.abort();
    }
    return this.#when(() => true);
  }

  /** Resolves once nothing is running and the condition holds. */
  #when(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.#onQuiet.push(() => {
        if (!condition()) return false;
        resolve();
        return true;
      });
      this.#dispatch();
    });
  }

  #enqueue(tracked: Tracked, queue: Queue): void {
    tracked.timer?.cancel();
    tracked.timer = undefined;
    if (tracked.queued) this.#queues.get(tracked.queued)?.delete(tracked);
    tracked.queued = queue;
    this.#queues.get(queue)?.add(tracked);
  }

  #dispatch(): void {
    for (const [queue, waiting] of this.#queues) {
      while (this.#advance && this.#hasRoom(queue)) {
        const next = waiting.take();
        if (!next) break;
        void this.#run(next, queue, this.#advance);
      }
    }
    if (this.#running.size === 0) this.#onQuiet = this.#onQuiet.filter((settled) => !settled());
  }

  #hasRoom(queue: Queue): boolean {
    const taken = [...this.#running.values()];
    const inQueue = taken.filter((other) => other === queue).length;
    if (queue === "look") return inQueue < MAX_LOOKS;
    const runs = taken.filter((other) => other !== "look" && other !== "merge").length;
    return inQueue < this.#limits.lanes[queue] && (queue === "merge" || runs < this.#limits.runs);
  }

  async #run(tracked: Tracked, queue: Queue, advance: (job: Job) => Promise<Next>): Promise<void> {
    const running: Tracked["running"] = { woken: false, listeners: [], abort: new AbortController() };
    tracked.queued = undefined;
    tracked.running = running;
    this.#running.set(tracked, queue);
    const next = await advance({
      issue: tracked.issue,
      lane: queue === "look" ? undefined : queue,
      signal: running.abort.signal,
      onWake: (listener) => {
        running.listeners.push(listener);
        if (running.woken) listener();
      },
    });
    tracked.running = undefined;
    this.#running.delete(tracked);

    // Every job begins by reading the forge, so one that starts at once serves for a wake that came meanwhile.
    if (next.kind === "queue" && (!running.woken || this.#hasRoom(next.lane))) this.#enqueue(tracked, next.lane);
    else if (running.woken || next.kind === "queue") this.#enqueue(tracked, "look");
    else if (next.kind === "rest" || !this.#advance) this.#tracked.delete(keyOf(tracked.issue));
    else {
      const cancel = this.#clock.after(next.at - this.#clock.now(), () => this.wake(tracked.issue));
      tracked.timer = { next, cancel };
    }
    this.#dispatch();
  }
}

function keyOf({ repo, number }: IssueRef): string {
  return `${repo}#${number}`;
}
