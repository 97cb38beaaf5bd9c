import { z } from "zod";
import type { Usage } from "../../domain/journal/events.ts";

const count = z.number().min(0);

/** One turn's tokens. This part of the protocol is still a draft, so what does not fit is ignored. */
export const tokensSchema = z.object({
  inputTokens: count,
  outputTokens: count,
  totalTokens: count,
  thoughtTokens: count.nullish(),
  cachedReadTokens: count.nullish(),
  cachedWriteTokens: count.nullish(),
});

export function addTokens(usage: Usage, turn: z.infer<typeof tokensSchema>): Usage {
  const cached = (turn.cachedReadTokens ?? 0) + (turn.cachedWriteTokens ?? 0);
  // Some agents count cached tokens within the input and some beside it. The total tells which.
  const beside = turn.totalTokens >= turn.inputTokens + turn.outputTokens + cached;
  return addUsage(usage, {
    inputTokens: turn.inputTokens + (beside ? cached : 0),
    cachedInputTokens: turn.cachedReadTokens ?? undefined,
    outputTokens: turn.outputTokens + (turn.thoughtTokens ?? 0),
  });
}

/** The usage of two turns together. A figure that neither states stays unknown. */
function addUsage(first: Usage, second: Usage): Usage {
  const sum = (field: "costUsd" | "inputTokens" | "cachedInputTokens" | "outputTokens"): number | undefined =>
    first[field] === undefined && second[field] === undefined ? undefined : (first[field] ?? 0) + (second[field] ?? 0);
  return {
    costUsd: sum("costUsd"),
    inputTokens: sum("inputTokens"),
    cachedInputTokens: sum("cachedInputTokens"),
    outputTokens: sum("outputTokens"),
  };
}
