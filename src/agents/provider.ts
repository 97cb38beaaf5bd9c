import { createHash } from "node:crypto";
import { basename } from "node:path";
import type { AgentSettings } from "../domain/settings.ts";

/**
 * All agents draw on one environment, so only a `command` can lead two of a kind to different accounts. The name is
 * shown to people, and arguments may hold a key, so they appear only as a digest.
 */
export function providerOf({ kind, command }: AgentSettings): string {
  if (command === undefined) return kind;
  const digest = createHash("sha256").update(JSON.stringify(command)).digest("hex").slice(0, 8);
  return `${kind}:${basename(command[0] ?? "")}:${digest}`;
}
