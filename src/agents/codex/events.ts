import { z } from "zod";
import type { TranscriptLine } from "../../ports/agent.ts";
import { shorten } from "../output.ts";

const itemSchema = z
  .discriminatedUnion("type", [
    z.object({ type: z.literal("agent_message"), text: z.string() }),
    z.object({ type: z.literal("reasoning"), text: z.string() }),
    z.object({ type: z.literal("command_execution"), command: z.string(), aggregated_output: z.string().default("") }),
    z.object({ type: z.literal("file_change"), changes: z.array(z.object({ kind: z.string(), path: z.string() })) }),
    z.object({ type: z.literal("mcp_tool_call"), server: z.string(), tool: z.string() }),
    z.object({ type: z.literal("web_search"), query: z.string() }),
    z.object({ type: z.literal("error"), message: z.string() }),
  ])
  .optional()
  .catch(undefined);
type Item = z.infer<typeof itemSchema>;

/** The events of `codex exec --json` that we act on. */
export const eventSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({ type: z.literal("item.started"), item: itemSchema }),
  z.object({ type: z.literal("item.completed"), item: itemSchema }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z
      .object({ input_tokens: z.number(), cached_input_tokens: z.number().optional(), output_tokens: z.number() })
      .optional()
      .catch(undefined),
  }),
]);
export type CodexEvent = z.infer<typeof eventSchema>;

export function transcriptOf(event: CodexEvent): TranscriptLine[] {
  switch (event.type) {
    case "item.started":
      return event.item?.type === "command_execution" ? [{ kind: "tool", text: shorten(event.item.command) }] : [];
    case "item.completed":
      return linesOf(event.item);
    case "error":
      return [{ kind: "note", text: shorten(event.message) }];
    default:
      return [];
  }
}

function linesOf(item: Item): TranscriptLine[] {
  switch (item?.type) {
    case "agent_message":
    case "reasoning":
      return [{ kind: "text", text: item.text }];
    case "command_execution":
      return [{ kind: "output", text: shorten(item.aggregated_output.trimEnd()) }];
    case "file_change":
      return item.changes.map(({ kind, path }) => ({ kind: "tool", text: `${kind} ${path}` }));
    case "mcp_tool_call":
      return [{ kind: "tool", text: `${item.server} ${item.tool}` }];
    case "web_search":
      return [{ kind: "tool", text: shorten(`search ${item.query}`) }];
    case "error":
      return [{ kind: "note", text: shorten(item.message) }];
    default:
      return [];
  }
}
