import { z } from "zod";
import type { Usage } from "../../domain/journal/events.ts";
import { addUsage } from "../repair.ts";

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
