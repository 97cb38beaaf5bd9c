import type { IssueRef } from "../domain/issue.ts";
import type { Limits } from "../ports/scheduler.ts";
import { hasFreeSlot, isRun, type RepoSlot, SLOTS, type Slot } from "./slots.ts";

export interface Ticket {
  issue: IssueRef;
  queue: Slot;
  priority: number;
}

/** For a sync whose issue's labels aren't known yet. It goes first, but doesn't delay any run. */
export const UNKNOWN_PRIORITY = -1;

/**
 * Picks the next job to start. No queue library fits, because a job needs a free slot under several limits at once:
 * with nested queues, a job waiting for the second limit would hold a slot of the first.
 */
export class JobQueue {
  limits: Limits;
  /** By queue and repository. None is empty. */
  readonly #lists = new Map<string, PriorityList<Ticket>>();
  readonly #running = new Set<Ticket>();
  readonly #lastStarted = new Map<string, number>();
  #startCount = 0;

  constructor(limits: Limits) {
    this.limits = limits;
  }

  add(ticket: Ticket): void {
    const list = this.#lists.get(listKey(ticket)) ?? new PriorityList();
    this.#lists.set(listKey(ticket), list);
    list.add(ticket);
  }

  /** Removes the ticket from the queue, or frees its slot if it is running. */
  remove(ticket: Ticket): void {
    this.#running.delete(ticket);
    const list = this.#lists.get(listKey(ticket));
    list?.delete(ticket);
    if (!list?.first) this.#lists.delete(listKey(ticket));
  }

  /** Among jobs with a free slot: the most urgent, then the least served repository, then the latest stage. */
  take(): Ticket | undefined {
    const held = [...this.#running].map(repoSlotOf);
    const ready = [...this.#lists.values()].flatMap(({ first }) =>
      first && hasFreeSlot(repoSlotOf(first), held, this.limits) && !this.#mayBeOvertaken(first) ? [first] : [],
    );
    const [next] = ready.sort(
      (one, other) =>
        one.priority - other.priority ||
        this.#runsOf(one).length - this.#runsOf(other).length ||
        this.#lastStartOf(one) - this.#lastStartOf(other) ||
        SLOTS.indexOf(other.queue) - SLOTS.indexOf(one.queue),
    );
    if (!next) return undefined;
    this.remove(next);
    this.#running.add(next);
    if (isRun(next.queue)) this.#lastStarted.set(next.issue.repo, ++this.#startCount);
    return next;
  }

  /** Whether a more urgent issue of the same repository is being synced, and may be about to ask for this slot. */
  #mayBeOvertaken(ticket: Ticket): boolean {
    const waiting = this.#lists.get(listKey({ ...ticket, queue: "sync" }))?.first;
    return (
      isRun(ticket.queue) &&
      [...this.#running, ...(waiting ? [waiting] : [])].some(
        ({ issue, queue, priority }) =>
          queue === "sync" &&
          issue.repo === ticket.issue.repo &&
          priority !== UNKNOWN_PRIORITY &&
          priority < ticket.priority,
      )
    );
  }

  #runsOf({ issue: { repo } }: Ticket): Ticket[] {
    return [...this.#running].filter((ticket) => isRun(ticket.queue) && ticket.issue.repo === repo);
  }

  #lastStartOf({ issue }: Ticket): number {
    return this.#lastStarted.get(issue.repo) ?? 0;
  }
}

function repoSlotOf({ issue, queue }: Ticket): RepoSlot {
  return { repo: issue.repo, slot: queue };
}

function listKey({ queue, issue }: Ticket): string {
  return `${queue} ${issue.repo}`;
}

interface Waiting {
  issue: IssueRef;
  priority: number;
}

/** One repository's issues that wait for one kind of slot: the most urgent first and, among equals, the oldest. */
class PriorityList<Item extends Waiting> {
  readonly #items: Item[] = [];

  get first(): Item | undefined {
    return this.#items[0];
  }

  add(item: Item): void {
    this.#items.splice(this.#indexOf(item), 0, item);
  }

  delete(item: Item): void {
    const index = this.#indexOf(item);
    if (this.#items[index] === item) this.#items.splice(index, 1);
  }

  #indexOf({ issue, priority }: Waiting): number {
    let [low, high] = [0, this.#items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const other = this.#items[middle];
      if (other && (other.priority - priority || other.issue.number - issue.number) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
