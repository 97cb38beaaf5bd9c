import { PassThrough } from "node:stream";
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk";
import { z } from "zod";

const envelope = z.object({ jsonrpc: z.literal("2.0") });

/** The SDK checks the rest of a message. */
export const messageSchema = z.custom<AnyMessage>((value) => envelope.safeParse(value).success);

/** Adapts the SDK's message streams to the program's standard input and its lines of output. */
export class Wire {
  readonly input = new PassThrough();
  readonly stream: Stream;
  #incoming: ReadableStreamDefaultController<AnyMessage> | undefined;

  constructor() {
    this.stream = {
      writable: new WritableStream({ write: (message: AnyMessage): void => this.send(message) }),
      readable: new ReadableStream({
        start: (controller: ReadableStreamDefaultController<AnyMessage>): void => {
          this.#incoming = controller;
        },
        cancel: (): void => {
          this.#incoming = undefined;
        },
      }),
    };
  }

  send(message: AnyMessage): void {
    if (this.input.writable) this.input.write(`${JSON.stringify(message)}\n`);
  }

  receive(message: AnyMessage): void {
    this.#incoming?.enqueue(message);
  }

  /** Rejects the requests that are still unanswered. */
  close(): void {
    this.input.end();
    this.#incoming?.close();
    this.#incoming = undefined;
  }
}
