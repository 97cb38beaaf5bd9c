import type { PermissionOption, RequestPermissionOutcome } from "@agentclientprotocol/sdk";

/** Not `think`, under which Gemini CLI starts sub-agents that have tools of their own. */
const READING_KINDS = new Set(["read", "search"]);

export function mayUse(kind: string | undefined, writable: boolean): boolean {
  return writable || READING_KINDS.has(kind ?? "");
}

/** Never "always", which an agent may save to the user's settings. */
export function answerOnce(options: readonly PermissionOption[], allowed: boolean): RequestPermissionOutcome {
  const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
  return option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" };
}
