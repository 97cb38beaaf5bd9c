import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { TranscriptLine } from "../../ports/agent.ts";
import { shorten } from "../output.ts";

const block = z.object({ text: z.string().optional() });

const chunk = z.object({
  sessionUpdate: z.enum(["agent_message_chunk", "agent_thought_chunk"]),
  content: block,
  messageId: z.string().nullish(),
  /** Gemini CLI starts a message again when its stream broke. */
  _meta: z.object({ reset: z.unknown().optional() }).nullish(),
});

const toolCall = z.object({
  sessionUpdate: z.enum(["tool_call", "tool_call_update"]),
  toolCallId: z.string(),
  title: z.string().nullish(),
  kind: z.string().nullish(),
  status: z.string().nullish(),
  content: z.array(z.object({ content: block.optional(), path: z.string().optional() })).nullish(),
});

const spending = z.object({
  sessionUpdate: z.literal("usage_update"),
  /** The total for the session so far. */
  cost: z.object({ amount: z.number().min(0), currency: z.string() }).nullish(),
});

/** The parameters of the `session/update` notifications that we use. */
export const notificationSchema = z.object({
  update: z.discriminatedUnion("sessionUpdate", [chunk, toolCall, spending]),
});

interface Call {
  kind?: string;
  title?: string;
}

/** Text is buffered until its message ends or it reaches this length. */
const FLUSH_LENGTH = 4000;
/** The answer ends a message, so only the end of a longer one is kept. */
const MESSAGE_LENGTH = 1024 * 1024;
const MAX_TOOL_CALLS = 1000;

/** Turns a session's updates into transcript lines, and keeps the last message. Its memory is bounded. */
export class Updates {
  readonly #write: (line: TranscriptLine) => void;
  readonly #calls = new LRUCache<string, Call>({
    max: MAX_TOOL_CALLS,
    maxSize: MESSAGE_LENGTH,
    sizeCalculation: (call: Call, id: string): number => JSON.stringify(call).length + id.length,
  });
  #buffer: TranscriptLine = { kind: "text", text: "" };
  #message = "";
  #messageId: string | undefined;

  constructor(write: (line: TranscriptLine) => void) {
    this.#write = write;
  }

  add(update: z.infer<typeof chunk | typeof toolCall>): void {
    if ("toolCallId" in update) this.#addToolCall(update);
    else this.#addChunk(update);
  }

  /** What the tool call was announced with. A permission request may omit it. */
  callOf(toolCallId: string): Call | undefined {
    return this.#calls.get(toolCallId);
  }

  /** Ends the current message, and returns it. */
  endMessage(): string {
    const message = this.#message;
    this.#message = "";
    this.#flush();
    return message;
  }

  #addChunk({ sessionUpdate, content: { text = "" }, messageId, _meta }: z.infer<typeof chunk>): void {
    const kind = sessionUpdate === "agent_message_chunk" ? "text" : "note";
    if (kind !== this.#buffer.kind) this.#flush();
    if (kind === "text") {
      if (_meta?.reset === true || (messageId && messageId !== this.#messageId)) this.endMessage();
      this.#messageId = messageId ?? this.#messageId;
      this.#message += text;
      if (this.#message.length > 2 * MESSAGE_LENGTH) this.#message = this.#message.slice(-MESSAGE_LENGTH);
    }
    this.#buffer = { kind, text: this.#buffer.text + text };
    if (this.#buffer.text.length < FLUSH_LENGTH) return;
    // Secrets are redacted per transcript line, so flush at a newline to avoid splitting one.
    const cut = text.lastIndexOf("\n");
    if (cut >= 0) this.#flush(text.length - cut - 1);
    else if (this.#buffer.text.length > MESSAGE_LENGTH) this.#flush();
  }

  #addToolCall({ sessionUpdate, toolCallId, title, kind, status, content }: z.infer<typeof toolCall>): void {
    const known = this.#calls.get(toolCallId);
    this.#calls.set(toolCallId, { kind: kind ?? known?.kind, title: title ? shorten(title) : known?.title });
    if (sessionUpdate === "tool_call") {
      this.endMessage();
      this.#write({ kind: "tool", text: shorten(`${kind ?? "tool"}: ${title ?? toolCallId}`) });
    }
    if (status !== "completed" && status !== "failed") return;
    const parts = (content ?? []).map((part) => part.content?.text ?? (part.path ? `Changed ${part.path}` : ""));
    this.#flush();
    this.#write({ kind: "output", text: shorten(parts.join("\n").trim() || status) });
  }

  #flush(kept = 0): void {
    const { kind, text } = this.#buffer;
    const ready = text.slice(0, text.length - kept);
    this.#buffer = { kind, text: text.slice(ready.length) };
    if (ready.trim() !== "") this.#write({ kind, text: ready.trimEnd() });
  }
}
