import { z } from "zod";
import type { Usage } from "../../domain/journal/values.ts";

const count = z.number().min(0);

/** One turn's tokens. This part of the protocol is still unstable, so a value that doesn't match is ignored. */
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
  // Some agents include cached tokens in `inputTokens` and some don't. The total shows which.
  const cachedSeparately = turn.totalTokens >= turn.inputTokens + turn.outputTokens + cached;
  return addUsage(usage, {
    inputTokens: turn.inputTokens + (cachedSeparately ? cached : 0),
    cachedInputTokens: turn.cachedReadTokens ?? undefined,
    outputTokens: turn.outputTokens + (turn.thoughtTokens ?? 0),
  });
}

/** Sums two usages. A field that both lack stays undefined. */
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
