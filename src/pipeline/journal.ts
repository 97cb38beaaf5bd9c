import { isDeepStrictEqual } from "node:util";
import { mutex } from "../domain/async.ts";
import type { Entry, Event } from "../domain/journal/events.ts";
import { fold, preview } from "../domain/journal/fold.ts";
import type { IssueState } from "../domain/journal/state.ts";
import { summarise } from "../domain/journal/summary.ts";
import { redactEvent } from "../domain/rules/secrets.ts";
import type { Claim } from "../ports/store.ts";
import type { Pipeline } from "./pipeline.ts";

export type PastEvent = Omit<Entry, "seq">;

export type JournalKeeper = Pick<Pipeline, "repo" | "store" | "clock" | "secrets" | "machine" | "onAppend">;

/** Every job holds it. It keeps clean-up from working on a finished issue that is being reopened. */
export function withIssueLease<T>(
  { store, repo }: Pick<Pipeline, "store" | "repo">,
  number: number,
  action: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  return store.withLease(`issue:${repo}#${number}`, action, signal);
}

/** One issue's journal, held under a claim for the length of one `advance`. */
export class Journal {
  readonly #pipeline: JournalKeeper;
  readonly #claim: Claim;
  readonly #mutex = mutex();
  readonly #listeners = new Set<() => void>();
  #length: number;
  #state: IssueState;

  static async open(pipeline: JournalKeeper, number: number): Promise<Journal> {
    const claim = await pipeline.store.journals.claim({ repo: pipeline.repo, number });
    return new Journal(pipeline, claim, await pipeline.store.journals.read(claim));
  }

  private constructor(pipeline: JournalKeeper, claim: Claim, entries: readonly Entry[]) {
    this.#pipeline = pipeline;
    this.#claim = claim;
    this.#length = entries.length;
    this.#state = fold(entries);
  }

  get number(): number {
    return this.#claim.number;
  }

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  get state(): IssueState {
    return this.#state;
  }

  /** Calls the listener after each append, until the function returned is called. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Throws `ClaimLost` if another worker has the issue now. Only in a fleet can that be. */
  async assertHeld(): Promise<void> {
    const { machine, store } = this.#pipeline;
    if (machine !== undefined) await this.#mutex(() => store.journals.append(this.#claim, [], summarise(this.#state)));
  }

  /** Appends the events together. */
  append(...events: readonly Event[]): Promise<void> {
    return this.update(() => events);
  }

  /** Appends those of the events that the state does not show already. */
  record(...events: readonly Event[]): Promise<void> {
    return this.update(() => events.filter((event) => !this.shows(event)));
  }

  /** Appends what `eventsFor` makes of the state, with no other append in between. */
  update(eventsFor: (state: IssueState) => readonly Event[]): Promise<void> {
    return this.#mutex(() => this.#write([], eventsFor(this.#state)));
  }

  /** Appends what happened in a lost journal, each at its own time so that its cost falls on the right day, and then `events`. */
  restore(past: readonly PastEvent[], events: readonly Event[]): Promise<void> {
    return this.#mutex(() => this.#write(past, events));
  }

  async #write(past: readonly PastEvent[], events: readonly Event[]): Promise<void> {
    const now = this.#pipeline.clock.now();
    const added = [...past, ...events.map((event) => ({ at: now, event }))].map(({ at, event }, index) => ({
      seq: this.#length + index + 1,
      at,
      event: redactEvent(event, this.#pipeline.secrets()),
    }));
    if (added.length === 0) return;
    const state = fold(added, this.#state);
    await this.#pipeline.store.journals.append(this.#claim, added, summarise(state));
    this.#length += added.length;
    this.#state = state;
    this.#pipeline.onAppend(this.number, added.slice(past.length), state);
    for (const listener of this.#listeners) listener();
  }

  /** Whether appending the event would leave the state as it is. */
  shows(event: Event): boolean {
    return isDeepStrictEqual(preview(this.#state, [redactEvent(event, this.#pipeline.secrets())]), this.#state);
  }
}
