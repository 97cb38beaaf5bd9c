import { PassThrough } from "node:stream";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  isJSONRPCRequest,
  type JSONRPCMessage,
  JSONRPCMessageSchema,
  type RequestId,
} from "@modelcontextprotocol/sdk/types.js";
import { MAX_LINE_LENGTH } from "../../process/lines.ts";
import { type Ending, runProcess } from "../../process/run.ts";
import type { Confined } from "../../sandbox/sandbox.ts";
import { parseJsonLine } from "../output.ts";

const STDERR_LINES = 40;

/**
 * Talks to a server on its standard input and output. Unlike the SDK's own transport, it ends all that the server
 * started, also when we are killed.
 */
export class ProgramTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  /** Set once the program has ended. */
  ending: Ending | undefined;
  /** The last lines of standard error. They are kept whole, since half a secret would not be redacted. */
  stderr: readonly string[] = [];

  readonly #directory: string;
  readonly #program: Confined;
  readonly #input = new PassThrough();
  readonly #stop = new AbortController();
  readonly #unanswered = new Set<RequestId>();
  #running: Promise<void> | undefined;

  constructor(directory: string, program: Confined) {
    this.#directory = directory;
    this.#program = program;
  }

  async start(): Promise<void> {
    this.#running = this.#run().finally(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (isJSONRPCRequest(message)) this.#unanswered.add(message.id);
    if (this.#input.writable) this.#input.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await this.#running;
    await this.#program.release();
  }

  async #run(): Promise<void> {
    this.ending = await runProcess({
      argv: this.#program.argv,
      env: this.#program.env,
      directory: this.#directory,
      input: this.#input,
      signal: this.#stop.signal,
      timeoutMs: Infinity,
      askToExit: () => this.#input.end(),
      onLine: (stream, line) => {
        if (stream === "stdout") this.#receive(line);
        else if (line.trim() !== "") this.stderr = [...this.stderr, line].slice(-STDERR_LINES);
      },
    });
  }

  #receive(line: string): void {
    const message = parseJsonLine(JSONRPCMessageSchema, line);
    if (message) {
      if (!("method" in message) && message.id !== undefined) this.#unanswered.delete(message.id);
      this.onmessage?.(message);
    } else if (line.length >= MAX_LINE_LENGTH) {
      // The line was cut, so its id is unknown. Its caller would otherwise wait for the rest of the run.
      const error = { code: ErrorCode.InternalError, message: `An answer was over ${MAX_LINE_LENGTH} characters.` };
      for (const id of this.#unanswered) this.onmessage?.({ jsonrpc: "2.0", id, error });
      this.#unanswered.clear();
    }
  }
}
