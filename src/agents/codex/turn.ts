import type { RunResult, Usage } from "../../domain/journal/values.ts";
import { gaveUp } from "../outage.ts";
import { QUOTED_LENGTH, shorten } from "../output.ts";
import type { Progress } from "../program.ts";
import type { CodexEvent } from "./events.ts";
import { outageOf } from "./outage.ts";

const RETRY = /^Reconnecting\.\.\. ([^(]*)\((.*)\)$/s;
/** Codex falls back from a WebSocket to HTTP after its last retry, so don't end the run on these. */
const MAY_FALL_BACK = /^stream disconnected|url: wss?:/;
/** Consecutive failures that end the run. Codex reports a lost network less often, and retries it without limit. */
const MAX_FAILURES = { counted: 3, endless: 2 };
/** For a longer wait, it is better to pause the provider and free the worker. */
const LONGEST_RETRY_MS = 10_000;

/** Derives the result of one `codex exec`. Only the CLI's error events can signal an outage, never model output. */
export class Turn {
  readonly #now: () => number;
  #reply = "";
  #retries = 0;
  #stuck = false;
  #result: RunResult | undefined;
  /** Undefined until the CLI has read its settings and found a login. */
  thread: string | undefined;
  /** The total for the conversation so far, not for this turn alone. */
  usage: Usage | undefined;

  constructor(now: () => number) {
    this.#now = now;
  }

  add(event: CodexEvent): void {
    if (event.type === "thread.started") {
      this.thread = event.thread_id;
    } else if (event.type === "item.completed") {
      this.#retries = 0;
      if (event.item?.type === "agent_message") this.#reply = event.item.text;
    } else if (event.type === "error") {
      this.#noteRetry(event.message);
    } else if (event.type === "turn.failed") {
      const { message } = event.error;
      this.#result ??= outageOf(message, this.#now()) ?? gaveUp("Codex", shorten(message, QUOTED_LENGTH));
    } else if (event.type === "turn.completed") {
      const { input_tokens, cached_input_tokens, output_tokens } = event.usage ?? {};
      this.usage = { inputTokens: input_tokens, cachedInputTokens: cached_input_tokens, outputTokens: output_tokens };
      this.#result = { kind: "answer", answer: parseReply(this.#reply) };
    }
  }

  progress(): Progress {
    if (this.#stuck) return "stuck";
    return this.#result ? "finished" : "working";
  }

  /** Undefined where the events do not say how the turn ended. The answer is undefined where the reply is not JSON. */
  result(): RunResult | undefined {
    return this.#result;
  }

  /** Any other `error` event is a warning, or is followed by `turn.failed`. */
  #noteRetry(message: string): void {
    const [, count = "", cause] = RETRY.exec(message) ?? [];
    const outage = cause === undefined ? undefined : outageOf(cause, this.#now());
    if (cause === undefined || !outage) return;
    const counted = /\d/.test(count);
    const longWait = (outage.resetAt ?? 0) - this.#now() > LONGEST_RETRY_MS;
    if (!(counted && MAY_FALL_BACK.test(cause))) this.#retries += 1;
    if (!longWait && this.#retries < (counted ? MAX_FAILURES.counted : MAX_FAILURES.endless)) return;
    this.#stuck = true;
    this.#result = outage;
  }
}

/** A provider that ignores the schema tends to put its JSON in a code fence. */
function parseReply(reply: string): unknown {
  try {
    return JSON.parse(reply.trim().replace(/^```(?:json)?|```$/g, ""));
  } catch {
    return undefined;
  }
}
