import type { PermissionOption, RequestPermissionOutcome } from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { McpLink } from "../adapter.ts";

/** Not `think`, under which Gemini CLI starts sub-agents that have tools of their own. */
const READING_KINDS = new Set(["read", "search"]);

export function mayUse(kind: string | undefined, writable: boolean): boolean {
  return writable || READING_KINDS.has(kind ?? "");
}

const geminiCallSchema = z.object({ "gemini-cli": z.object({ mcp: z.object({ server_name: z.string() }) }) });

/**
 * Whether this is a call to one of our MCP servers. The protocol has no field for that, so other agents than Gemini CLI
 * are judged by a title such as `mcp__docs__search`. A command or an edit has a kind of its own, whatever its title.
 */
export function callsServer(
  { kind, title, _meta }: { kind?: string; title?: string; _meta?: unknown },
  servers: readonly McpLink[],
): boolean {
  const named = geminiCallSchema.safeParse(_meta).data?.["gemini-cli"].mcp.server_name;
  if (named !== undefined) return servers.some(({ name }) => name === named);
  if ((kind ?? "other") !== "other" || title === undefined) return false;
  return servers.some(({ name, tools }) => title.includes(name) && tools.some((tool) => title.includes(tool)));
}

/** Never "always", which an agent may save to the user's settings. */
export function answerOnce(options: readonly PermissionOption[], allowed: boolean): RequestPermissionOutcome {
  const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
  return option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" };
}
