import type { RunResult } from "../../domain/events.ts";
import type { ProgramEnd, Progress } from "../program.ts";
import type { Conversation } from "./conversation.ts";
import type { ClaudeEvent } from "./events.ts";
import { Outcome } from "./outcome.ts";

/** Decides which turn of a run is its last, and whether that turn's answer counts. */
export class Turns {
  readonly #conversation: Conversation;
  readonly #outcome: Outcome;
  #overtaken = false;
  #interrupted = false;

  constructor(conversation: Conversation, now: () => number) {
    this.#conversation = conversation;
    this.#outcome = new Outcome(now);
  }

  add(event: ClaudeEvent): void {
    this.#conversation.follow(event);
    if (event.type !== "result") {
      if (!this.#interrupted) this.#outcome.add(event);
    } else if (!event.is_error && this.#conversation.hasQueuedGuidance()) {
      // Guidance came during the last request. The CLI takes it up in another turn, whose result replaces this one.
      this.#overtaken = true;
    } else if (!(event.is_error && this.#interrupted)) {
      // An error after our interrupt is only its echo, and would hide why we ended the run.
      this.#outcome.add(event);
      if (this.#conversation.hasQueuedGuidance()) this.interrupt();
      else this.#conversation.close();
    }
  }

  interrupt(): void {
    this.#interrupted = true;
    this.#conversation.interrupt();
  }

  progress(): Progress {
    return this.#outcome.progress();
  }

  /** `stopped` where guidance may have gone unseen, so that the run starts again with it in the prompt. */
  result({ ending }: ProgramEnd): RunResult | undefined {
    const result = this.#outcome.result();
    const unheeded = result
      ? result.kind === "answer" && !this.#conversation.answerFollowsGuidance()
      : this.#overtaken && ending.kind === "exited" && this.#conversation.hasQueuedGuidance();
    return unheeded ? { kind: "stopped" } : result;
  }
}
