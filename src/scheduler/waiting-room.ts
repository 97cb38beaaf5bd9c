import type { Lane } from "../domain/decide.ts";
import type { IssueRef } from "../domain/issue.ts";
import type { Limits } from "../ports/scheduler.ts";
import { Line } from "./line.ts";

/** `look` is the queue of jobs that hold no slot: they only read the forge and tidy up. */
export type Queue = Lane | "look";

export interface Ticket {
  issue: IssueRef;
  queue: Queue;
  priority: number;
}

/** Later stages go first, so that work in progress is finished before more is begun. */
const ORDER: readonly Queue[] = ["look", "merge", "review", "implement", "plan", "triage"];
/** For each repository, so that one whose forge hangs keeps no other from being looked at. */
const MAX_LOOKS = 4;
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
    const ready = [...this.#lines.values()].flatMap(({ first }) =>
      first && this.#hasRoom(first) && !this.#mayBeOvertaken(first) ? [first] : [],
    );
    const [next] = ready.sort(
      (one, other) =>
        one.priority - other.priority ||
        this.#runsOf(one).length - this.#runsOf(other).length ||
        this.#turnOf(one) - this.#turnOf(other) ||
        ORDER.indexOf(one.queue) - ORDER.indexOf(other.queue),
    );
    if (!next) return undefined;
    this.leave(next);
    this.#running.add(next);
    if (isRun(next)) this.#lastTurn.set(next.issue.repo, ++this.#turn);
    return next;
  }

  #hasRoom({ issue: { repo }, queue }: Ticket): boolean {
    const all = [...this.#running];
    const own = all.filter(({ issue }) => issue.repo === repo);
    if (queue === "look") return own.filter((ticket) => ticket.queue === queue).length < MAX_LOOKS;
    const fits = ({ lanes, runs }: Limits, taken: readonly Ticket[]): boolean =>
      taken.filter((ticket) => ticket.queue === queue).length < lanes[queue] &&
      (queue === "merge" || taken.filter(isRun).length < runs);
    return fits(this.#limits, all) && fits(this.#limits.repos?.get(repo) ?? this.#limits, own);
  }

  /** Whether a more urgent issue of its repository is being looked at, and may be about to ask for the same slot. */
  #mayBeOvertaken(ticket: Ticket): boolean {
    const waiting = this.#lines.get(lineOf({ ...ticket, queue: "look" }))?.first;
    return (
      isRun(ticket) &&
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
    return [...this.#running].filter((ticket) => isRun(ticket) && ticket.issue.repo === repo);
  }

  #turnOf({ issue }: Ticket): number {
    return this.#lastTurn.get(issue.repo) ?? 0;
  }
}

function isRun({ queue }: Ticket): boolean {
  return queue !== "look" && queue !== "merge";
}

function lineOf({ queue, issue }: Ticket): string {
  return `${queue} ${issue.repo}`;
}
