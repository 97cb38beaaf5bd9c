import { z } from "zod";
import type { TranscriptLine } from "../../ports/agent.ts";
import { shorten } from "../output.ts";

const tokensSchema = z.object({
  input_tokens: z.number().nullish(),
  cache_creation_input_tokens: z.number().nullish(),
  cache_read_input_tokens: z.number().nullish(),
  output_tokens: z.number().nullish(),
});
export type Tokens = z.infer<typeof tokensSchema>;

const blockSchema = z
  .discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("tool_use"), name: z.string(), input: z.record(z.string(), z.unknown()) }),
    z.object({
      type: z.literal("tool_result"),
      content: z.union([z.string(), z.array(z.object({ text: z.string().default("") }))]).default(""),
    }),
  ])
  .optional()
  .catch(undefined);
type Block = z.infer<typeof blockSchema>;

/** The events of `--output-format stream-json` that we act on. There are many more, and they are skipped. */
export const eventSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("assistant"),
    error: z.string().nullish(),
    parent_tool_use_id: z.string().nullish(),
    message: z.object({ id: z.string(), content: z.array(blockSchema), usage: tokensSchema.nullish() }),
  }),
  z.object({
    type: z.literal("user"),
    uuid: z.string().nullish(),
    /** Set on the echo of a message of ours. */
    isReplay: z.boolean().nullish(),
    message: z.object({ content: z.array(blockSchema) }),
  }),
  z.object({
    type: z.literal("system"),
    subtype: z.literal("api_retry"),
    error: z.string(),
    retry_delay_ms: z.number(),
  }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().optional() }),
  }),
  z.object({
    type: z.literal("result"),
    subtype: z.string(),
    is_error: z.boolean(),
    result: z.string().nullish(),
    errors: z.array(z.string()).catch([]),
    structured_output: z.unknown().optional(),
    total_cost_usd: z.number().nullish(),
    usage: tokensSchema.nullish(),
  }),
]);
export type ClaudeEvent = z.infer<typeof eventSchema>;

export function transcriptOf(event: ClaudeEvent): TranscriptLine[] {
  switch (event.type) {
    case "assistant":
      return event.message.content.flatMap((block) => linesOf(block, event.error ? "note" : "text"));
    case "user":
      return event.isReplay ? [] : event.message.content.flatMap((block) => linesOf(block, "note"));
    case "system":
      return [{ kind: "note", text: `A request to the model failed (${event.error}).` }];
    default:
      return [];
  }
}

function linesOf(block: Block, textKind: TranscriptLine["kind"]): TranscriptLine[] {
  switch (block?.type) {
    case "text":
      return [{ kind: textKind, text: block.text }];
    case "tool_use": {
      const { command, file_path, pattern } = block.input;
      const subject = command ?? file_path ?? pattern;
      const text = `${block.name} ${typeof subject === "string" ? subject : JSON.stringify(block.input)}`;
      return [{ kind: "tool", text: shorten(text) }];
    }
    case "tool_result": {
      const { content } = block;
      const text = typeof content === "string" ? content : content.map((part) => part.text).join("\n");
      return [{ kind: "output", text: shorten(text) }];
    }
    default:
      return [];
  }
}
