import type { Usage } from "../../domain/journal/values.ts";
import type { ClaudeEvent, Tokens } from "./events.ts";

/** Sums a run's usage. Each `result` event has the tokens of its own turn, but the cost of the whole run so far. */
export class Meter {
  readonly #endedTurns: Tokens[] = [];
  /** By message id, since a message's usage is repeated with each of its blocks. */
  readonly #openTurn = new Map<string, Tokens>();
  #costUsd: number | undefined;

  add(event: ClaudeEvent): void {
    if (event.type === "assistant" && event.message.usage) this.#openTurn.set(event.message.id, event.message.usage);
    if (event.type !== "result") return;
    this.#costUsd = event.total_cost_usd ?? this.#costUsd;
    this.#endedTurns.push(...(event.usage ? [event.usage] : this.#openTurn.values()));
    this.#openTurn.clear();
  }

  /** For a turn that ended without a `result`, this counts the tokens of the messages seen. */
  usage(): Usage {
    const counts = [...this.#endedTurns, ...this.#openTurn.values()];
    const sum = (...fields: (keyof Tokens)[]): number | undefined => {
      const figures = counts.flatMap((tokens) => fields.flatMap((field) => tokens[field] ?? []));
      return figures.length === 0 ? undefined : figures.reduce((total, figure) => total + figure, 0);
    };
    return {
      costUsd: this.#costUsd,
      inputTokens: sum("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
      cachedInputTokens: sum("cache_read_input_tokens"),
      outputTokens: sum("output_tokens"),
    };
  }
}
