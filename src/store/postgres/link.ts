import { Socket } from "node:net";
import type { Clock } from "../../ports/clock.ts";
import type { Log } from "../../ports/log.ts";

/** Enough for Postgres to restart, and well under the time that a service manager allows for a stop. */
const STOPPING_PATIENCE_MS = 10_000;

/**
 * Every socket that a process has to Postgres, so that it can stop without the server. Otherwise each query would wait
 * out its own retries, and `pg` would wait for ever for a frozen server to close its end.
 */
export class Link {
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #sockets = new Set<Socket>();
  readonly #waits = new Set<{ cancelTimer?(): void }>();
  #stopping = false;
  #isCut = false;

  constructor({ clock, log }: { clock: Clock; log: Log }) {
    this.#clock = clock;
    this.#log = log;
  }

  get isCut(): boolean {
    return this.#isCut;
  }

  /** For `pg`'s `stream` option. */
  readonly openSocket = (): Socket => {
    const socket = new Socket().on("close", () => this.#sockets.delete(socket));
    this.#sockets.add(socket);
    // `pg` connects the socket right after this call, and connecting revives a socket that was destroyed before.
    if (this.#isCut) process.nextTick(() => socket.destroy());
    return socket;
  };

  /** Waits for `work`. Once the process is stopping, work that takes too long cuts the link, and so comes to an end. */
  waitFor<T>(work: Promise<T>): Promise<T> {
    const wait = { cancelTimer: this.#stopping ? this.#startTimer() : undefined };
    this.#waits.add(wait);
    return work.finally(() => {
      wait.cancelTimer?.();
      this.#waits.delete(wait);
    });
  }

  beginStopping(): void {
    this.#stopping = true;
    for (const wait of this.#waits) wait.cancelTimer ??= this.#startTimer();
  }

  /** Breaks every connection, and any made later. Postgres rolls back what was not committed. */
  cut(): void {
    this.#isCut = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  #startTimer(): () => void {
    return this.#clock.after(STOPPING_PATIENCE_MS, () => {
      if (this.#isCut) return;
      this.#log.warn("Postgres does not answer, so this process stops without it. Unrecorded steps will run again.");
      this.cut();
    });
  }
}
