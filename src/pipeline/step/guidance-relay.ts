import type { Journal } from "../journal.ts";
import { guidancePrompt } from "../prompts/guidance.ts";

/** Gets guidance to a run under way: live where the agent can take it, and otherwise by restarting the run. */
export class GuidanceRelay {
  readonly #journal: Journal;
  readonly #restart = new AbortController();
  readonly close: () => void;
  #delivered: number;
  #send: ((text: string) => boolean) | undefined;

  /** `inPrompt` is how many pieces of guidance the run's prompt already holds. */
  constructor(journal: Journal, inPrompt: number) {
    this.#journal = journal;
    this.#delivered = inPrompt;
    this.close = journal.subscribe(() => this.#deliver());
    this.#deliver();
  }

  /** Aborted once there is guidance that the run cannot be given. */
  get restart(): AbortSignal {
    return this.#restart.signal;
  }

  /** How many pieces of guidance the run has been given. */
  get delivered(): number {
    return this.#delivered;
  }

  connect(send: (text: string) => boolean): void {
    this.#send = send;
  }

  #deliver(): void {
    for (const text of this.#journal.state.guidance.slice(this.#delivered)) {
      this.#delivered++;
      if (text !== "" && !this.#send?.(guidancePrompt(text))) this.#restart.abort();
    }
  }
}
