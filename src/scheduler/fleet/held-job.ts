import type { Next } from "../../domain/rules/decide.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Job } from "../../ports/scheduler.ts";
import type { Ticket } from "./jobs.ts";

const HEARTBEATS_PER_LEASE = 6;

/** A job that this process has fetched, until it has told the fleet what comes next. */
export class HeldJob {
  readonly ticket: Ticket;
  state: "fetched" | "running" | "ended" = "fetched";
  /** What the issue needs next. Without it, the issue is looked at again. */
  next: Next | undefined;
  /** Another worker has been given the job. */
  lost = false;
  readonly #clock: Clock;
  readonly #leaseMs: number;
  readonly #abort = new AbortController();
  readonly #listeners: (() => void)[] = [];
  #woken = false;
  #renewedAt = 0;
  #cancelLapse: (() => void) | undefined;

  constructor(ticket: Ticket, clock: Clock, leaseMs: number) {
    this.ticket = ticket;
    this.#clock = clock;
    this.#leaseMs = leaseMs;
  }

  get needsHeartbeat(): boolean {
    return !this.lost && this.#clock.now() - this.#renewedAt >= this.#leaseMs / HEARTBEATS_PER_LEASE;
  }

  /** `at` is from before Postgres was asked. A worker that is cut off gives up a heartbeat before another may begin. */
  renewed(at: number): void {
    this.#renewedAt = at;
    this.#cancelLapse?.();
    if (this.state === "ended") return;
    const lapsesAt = at + this.#leaseMs - this.#leaseMs / HEARTBEATS_PER_LEASE;
    this.#cancelLapse = this.#clock.after(lapsesAt - this.#clock.now(), () => this.abort());
  }

  async run(advance: (job: Job) => Promise<Next>): Promise<void> {
    const { issue, band } = this.ticket;
    this.state = "running";
    const next = await advance({
      issue,
      lane: band.slot === "look" ? undefined : band.slot,
      signal: this.#abort.signal,
      onWake: (listener) => {
        this.#listeners.push(listener);
        if (this.#woken) listener();
      },
    });
    if (!this.#woken && !this.#abort.signal.aborted) this.next = next;
    this.#end();
  }

  /** One that has yet to begin needs no telling, since every job begins by reading the forge. */
  wake(): void {
    if (this.state === "ended") this.next = undefined;
    if (this.state !== "running") return;
    this.#woken = true;
    for (const listener of this.#listeners) listener();
  }

  abort(): void {
    this.#abort.abort();
    if (this.state === "fetched") this.#end();
  }

  #end(): void {
    this.state = "ended";
    this.#cancelLapse?.();
  }
}
