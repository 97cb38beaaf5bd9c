import type { Next } from "../../domain/rules/decide.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Job } from "../../ports/scheduler.ts";
import type { Ticket } from "./jobs.ts";

const HEARTBEATS_PER_LEASE = 6;

/** A job that this process has fetched. It is held until its successor is queued. */
export class HeldJob {
  readonly ticket: Ticket;
  state: "fetched" | "running" | "ended" = "fetched";
  /** What the issue needs next. If undefined, a sync is queued. */
  next: Next | undefined;
  /** Another worker has been given the job. */
  lost = false;
  holdsSlot = true;
  /** Resolves once the job has ended or been aborted. */
  readonly over: Promise<void>;
  readonly #clock: Clock;
  readonly #leaseMs: number;
  readonly #abort = new AbortController();
  readonly #listeners: (() => void)[] = [];
  #markOver = (): void => undefined;
  #woken = false;
  #renewedAt = 0;
  #cancelExpiry: (() => void) | undefined;

  constructor(ticket: Ticket, clock: Clock, leaseMs: number) {
    this.ticket = ticket;
    this.#clock = clock;
    this.#leaseMs = leaseMs;
    this.over = new Promise((resolve) => {
      this.#markOver = resolve;
    });
  }

  get needsHeartbeat(): boolean {
    return !this.lost && this.#clock.now() - this.#renewedAt >= this.#leaseMs / HEARTBEATS_PER_LEASE;
  }

  /**
   * `at` is the time before the heartbeat was sent. Without a renewal, the job aborts one heartbeat before its lease
   * expires, so that it never overlaps with the next worker's.
   */
  renewed(at: number): void {
    this.#renewedAt = at;
    this.#cancelExpiry?.();
    if (this.state === "ended") return;
    const expiresAt = at + this.#leaseMs - this.#leaseMs / HEARTBEATS_PER_LEASE;
    this.#cancelExpiry = this.#clock.after(expiresAt - this.#clock.now(), () => this.abort());
  }

  async run(advance: (job: Job) => Promise<Next>, onSlotFree: () => void): Promise<void> {
    const { issue, band } = this.ticket;
    this.state = "running";
    const next = await advance({
      issue,
      lane: band.slot === "sync" ? undefined : band.slot,
      signal: this.#abort.signal,
      onWake: (listener) => {
        this.#listeners.push(listener);
        if (this.#woken) listener();
      },
      releaseSlot: () => {
        this.holdsSlot = false;
        onSlotFree();
      },
    });
    if (!this.#woken && !this.#abort.signal.aborted) this.next = next;
    this.#end();
  }

  /** A job that hasn't started needs no wake, since every job starts by reading the forge. */
  wake(): void {
    if (this.state === "ended") this.next = undefined;
    if (this.state !== "running") return;
    this.#woken = true;
    for (const listener of this.#listeners) listener();
  }

  abort(): void {
    this.#abort.abort();
    this.#markOver();
    if (this.state === "fetched") this.#end();
  }

  #end(): void {
    this.state = "ended";
    this.#markOver();
    this.#cancelExpiry?.();
  }
}
