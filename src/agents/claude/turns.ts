import type { RunResult } from "../../domain/journal/values.ts";
import type { AgentRequest } from "../../ports/agent.ts";
import type { ProgramEnd, Progress } from "../program.ts";
import { repairPrompt, stillInvalid } from "../repair.ts";
import type { Conversation } from "./conversation.ts";
import type { ClaudeEvent } from "./events.ts";
import type { Outcome } from "./outcome.ts";

/** Decides which turn of a run is its last, and whether that turn's answer counts. */
export class Turns {
  readonly #conversation: Conversation;
  readonly #outcome: Outcome;
  readonly #request: AgentRequest;
  #resultSuperseded = false;
  #repairAsked = false;
  #interrupted = false;

  constructor(conversation: Conversation, request: AgentRequest, outcome: Outcome) {
    this.#request = request;
    this.#conversation = conversation;
    this.#outcome = outcome;
  }

  add(event: ClaudeEvent): void {
    this.#conversation.track(event);
    if (event.type !== "result") {
      if (!this.#interrupted) this.#outcome.add(event);
    } else if (!event.is_error && this.#conversation.hasQueuedGuidance()) {
      // Guidance arrived during the last request. The CLI reads it in another turn, whose result replaces this one.
      this.#resultSuperseded = true;
    } else if (!(event.is_error && this.#interrupted)) {
      // Our own interrupt causes an error result, which would hide why we ended the run.
      if (!event.is_error && this.#askForRepair(event.structured_output ?? undefined)) return;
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

  /** Returns `stopped` if the model may have missed guidance, so that the run restarts with it in the prompt. */
  result({ ending }: ProgramEnd): RunResult | undefined {
    const result = this.#outcome.result();
    const missedGuidance = result
      ? result.kind === "answer" && !this.#conversation.answerFollowsGuidance()
      : this.#resultSuperseded && ending.kind === "exited" && this.#conversation.hasQueuedGuidance();
    if (missedGuidance) return { kind: "stopped" };
    const problem = result?.kind === "answer" ? this.#request.problemWith?.(result.answer) : undefined;
    return problem === undefined ? result : stillInvalid(problem);
  }

  /**
   * Returns true if a repair turn was started. A prose reply gets none: the CLI has already reminded the model to
   * answer.
   */
  #askForRepair(answer: unknown): boolean {
    const problem = this.#repairAsked || answer === undefined ? undefined : this.#request.problemWith?.(answer);
    if (problem === undefined) return false;
    const text = repairPrompt(problem);
    this.#repairAsked = this.#conversation.reply(text);
    if (this.#repairAsked) this.#request.onTranscript({ kind: "prompt", text });
    return this.#repairAsked;
  }
}
