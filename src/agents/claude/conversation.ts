import { randomUUID } from "node:crypto";
import { PassThrough, type Readable } from "node:stream";
import type { Image } from "../adapter.ts";
import type { ClaudeEvent } from "./events.ts";

const ANSWER_TOOL = "StructuredOutput";

/**
 * The messages that we send to one run on standard input. The CLI queues each one and echoes it when it reads it:
 * between two model requests, or in a further turn if the last request had already started.
 */
export class Conversation {
  readonly #input = new PassThrough();
  /** The ids of guidance messages that the CLI has not echoed yet. */
  readonly #queued = new Set<string>();
  #answerIsStale = false;

  constructor(prompt: string, images: readonly Image[] = []) {
    this.#send(prompt, images);
  }

  get input(): Readable {
    return this.#input;
  }

  /** Returns false if the input is already closed. */
  sendGuidance(text: string): boolean {
    if (this.#input.writableEnded) return false;
    this.#queued.add(this.#send(text));
    return true;
  }

  /** Starts another turn after one has ended. Returns false if the input is already closed. */
  reply(text: string): boolean {
    if (this.#input.writableEnded) return false;
    this.#send(text);
    return true;
  }

  track(event: ClaudeEvent): void {
    if (event.type === "user" && event.uuid && this.#queued.delete(event.uuid)) this.#answerIsStale = true;
    // A subagent doesn't see the guidance, so ignore its messages.
    if (event.type !== "assistant" || event.parent_tool_use_id) return;
    if (event.message.content.some((block) => block?.type === "tool_use" && block.name === ANSWER_TOOL)) {
      this.#answerIsStale = false;
    }
  }

  hasQueuedGuidance(): boolean {
    return this.#queued.size > 0;
  }

  /** Whether the model had read all the guidance when it gave its latest answer. */
  answerFollowsGuidance(): boolean {
    return !this.hasQueuedGuidance() && !this.#answerIsStale;
  }

  /** Makes the CLI stop, report the cost so far and exit. After a signal it would report no cost. */
  interrupt(): void {
    const request = { subtype: "interrupt", cancel_queued: true };
    if (!this.#input.writableEnded) this.#write({ type: "control_request", request_id: randomUUID(), request });
    this.close();
  }

  /** The CLI exits once its input has ended and it has nothing left to do. */
  close(): void {
    this.#input.end();
  }

  #send(text: string, images: readonly Image[] = []): string {
    const uuid = randomUUID();
    const shown = images.map(({ mediaType, base64 }) => ({
      type: "image",
      source: { type: "base64", media_type: mediaType, data: base64 },
    }));
    const message = { role: "user", content: [...shown, { type: "text", text }] };
    // Without `client_composed`, a leading `/name` runs a command and `@path` attaches that file.
    this.#write({ type: "user", uuid, message, parent_tool_use_id: null, client_composed: true });
    return uuid;
  }

  #write(message: object): void {
    this.#input.write(`${JSON.stringify(message)}\n`);
  }
}
