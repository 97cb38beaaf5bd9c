import { randomUUID } from "node:crypto";
import { PassThrough, type Readable } from "node:stream";
import type { ClaudeEvent } from "./events.ts";

const ANSWER_TOOL = "StructuredOutput";

/**
 * What we say to one run on standard input. The CLI queues each message and replays it on taking it up: between two
 * requests, or in a further turn where the last request was already under way.
 */
export class Conversation {
  readonly #input = new PassThrough();
  /** The ids of guidance that the CLI has not replayed yet. */
  readonly #queued = new Set<string>();
  #answerIsStale = false;

  constructor(prompt: string) {
    this.#say(prompt);
  }

  get input(): Readable {
    return this.#input;
  }

  /** False where it is too late. */
  guide(text: string): boolean {
    if (this.#input.writableEnded) return false;
    this.#queued.add(this.#say(text));
    return true;
  }

  /** Starts another turn once one has ended. False where it is too late. */
  reply(text: string): boolean {
    if (this.#input.writableEnded) return false;
    this.#say(text);
    return true;
  }

  follow(event: ClaudeEvent): void {
    if (event.type === "user" && event.uuid && this.#queued.delete(event.uuid)) this.#answerIsStale = true;
    // A subagent does not see the guidance, so nothing that it says counts.
    if (event.type !== "assistant" || event.parent_tool_use_id) return;
    if (event.message.content.some((block) => block?.type === "tool_use" && block.name === ANSWER_TOOL)) {
      this.#answerIsStale = false;
    }
  }

  hasQueuedGuidance(): boolean {
    return this.#queued.size > 0;
  }

  /** Whether the model's latest answer was given with all the guidance before it. */
  answerFollowsGuidance(): boolean {
    return !this.hasQueuedGuidance() && !this.#answerIsStale;
  }

  /** Makes the CLI drop its work, state the cost so far and exit. A signal would end it with no cost stated. */
  interrupt(): void {
    const request = { subtype: "interrupt", cancel_queued: true };
    if (!this.#input.writableEnded) this.#write({ type: "control_request", request_id: randomUUID(), request });
    this.close();
  }

  /** The CLI exits once its input has ended and it has nothing left to do. */
  close(): void {
    this.#input.end();
  }

  #say(text: string): string {
    const uuid = randomUUID();
    const message = { role: "user", content: [{ type: "text", text }] };
    // Without `client_composed`, a leading `/name` runs a command and `@path` attaches that file.
    this.#write({ type: "user", uuid, message, parent_tool_use_id: null, client_composed: true });
    return uuid;
  }

  #write(message: object): void {
    this.#input.write(`${JSON.stringify(message)}\n`);
  }
}
