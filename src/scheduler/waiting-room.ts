import type { IssueRef } from "../domain/issue.ts";
import type { Limits } from "../ports/scheduler.ts";
import { hasRoom, isRun, type Place, SLOTS, type Slot } from "./slots.ts";

export interface Ticket {
  issue: IssueRef;
  queue: Slot;
  priority: number;
}

/** Of a look whose issue's labels are not at hand. It goes first, and holds no run back. */
export const UNKNOWN_PRIORITY = -1;

/**
 * Says who goes next. It is written by hand because a job needs a free slot under several limits at once: with
 * nested queues, a job that waited for the second would sit on the first.
 */
export class WaitingRoom {
  readonly #limits: Limits;
  /** By queue and repository. None is empty. */
  readonly #lines = new Map<string, Line<Ticket>>();
  readonly #running = new Set<Ticket>();
  readonly #lastTurn = new Map<string, number>();
  #turn = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  add(ticket: Ticket): void {
    const line = this.#lines.get(lineOf(ticket)) ?? new Line();
    this.#lines.set(lineOf(ticket), line);
    line.add(ticket);
  }

  /** Gives up its place in the line, or the slot that it has taken. */
  leave(ticket: Ticket): void {
    this.#running.delete(ticket);
    const line = this.#lines.get(lineOf(ticket));
    line?.delete(ticket);
    if (!line?.first) this.#lines.delete(lineOf(ticket));
  }

  /** Of those that have a free slot: the most urgent, then the repository that has had least, then the latest stage. */
  take(): Ticket | undefined {
    const held = [...this.#running].map(placeOf);
    const ready = [...this.#lines.values()].flatMap(({ first }) =>
      first && hasRoom(placeOf(first), held, this.#limits) && !this.#mayBeOvertaken(first) ? [first] : [],
    );
    const [next] = ready.sort(
      (one, other) =>
        one.priority - other.priority ||
        this.#runsOf(one).length - this.#runsOf(other).length ||
        this.#turnOf(one) - this.#turnOf(other) ||
        SLOTS.indexOf(other.queue) - SLOTS.indexOf(one.queue),
    );
    if (!next) return undefined;
    this.leave(next);
    this.#running.add(next);
    if (isRun(next.queue)) this.#lastTurn.set(next.issue.repo, ++this.#turn);
    return next;
  }

  /** Whether a more urgent issue of its repository is being looked at, and may be about to ask for the same slot. */
  #mayBeOvertaken(ticket: Ticket): boolean {
    const waiting = this.#lines.get(lineOf({ ...ticket, queue: "look" }))?.first;
    return (
      isRun(ticket.queue) &&
      [...this.#running, ...(waiting ? [waiting] : [])].some(
        ({ issue, queue, priority }) =>
          queue === "look" &&
          issue.repo === ticket.issue.repo &&
          priority !== UNKNOWN_PRIORITY &&
          priority < ticket.priority,
      )
    );
  }

  #runsOf({ issue: { repo } }: Ticket): Ticket[] {
    return [...this.#running].filter((ticket) => isRun(ticket.queue) && ticket.issue.repo === repo);
  }

  #turnOf({ issue }: Ticket): number {
    return this.#lastTurn.get(issue.repo) ?? 0;
  }
}

function placeOf({ issue, queue }: Ticket): Place {
  return { repo: issue.repo, slot: queue };
}

function lineOf({ queue, issue }: Ticket): string {
  return `${queue} ${issue.repo}`;
}

interface Waiting {
  issue: IssueRef;
  priority: number;
}

/** One repository's issues that wait for one kind of slot: the most urgent first and, among equals, the oldest. */
class Line<Item extends Waiting> {
  readonly #items: Item[] = [];

  get first(): Item | undefined {
    return this.#items[0];
  }

  add(item: Item): void {
    this.#items.splice(this.#placeOf(item), 0, item);
  }

  delete(item: Item): void {
    const index = this.#placeOf(item);
    if (this.#items[index] === item) this.#items.splice(index, 1);
  }

  #placeOf({ issue, priority }: Waiting): number {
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
