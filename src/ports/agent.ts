import type { Role } from "../domain/answers.ts";
import type { RunResult, Usage } from "../domain/journal/values.ts";

/** One piece of a transcript, readable as it stands. */
export interface TranscriptLine {
  /** `text` is the agent's words, `tool` a call that it makes, `output` what came back, `note` the CLI's or our own. */
  kind: "prompt" | "text" | "tool" | "output" | "note";
  text: string;
}

/** A file of the issue, outside the working directory. `name` is as a person gave it, and `path` is absolute. */
export interface AttachedFile {
  name: string;
  path: string;
}

export interface AgentRequest {
  role: Role;
  issue: { number: number; title: string };
  prompt: string;
  /** The prompt lists them. The agent must be able to read each, and is shown those that are images. */
  attachments?: readonly AttachedFile[];
  /** JSON Schema of the answer. The caller validates what comes back. */
  schema: Record<string, unknown>;
  /** What is wrong with an answer, if anything. An agent that can resume its conversation gets one turn to repair it. */
  problemWith?(answer: unknown): string | undefined;
  /** Dollars that this run may spend. An agent that can enforce it ends there, with the result `stopped`. */
  budgetUsd?: number;
  /** Its edits are kept. */
  writable: boolean;
  /** It may run code and edit files, though the edits are dropped. */
  mayRun?: boolean;
  /** The run gets no MCP server. */
  withoutServers?: boolean;
  directory: string;
  /** Ends the run, and every process of it, with the result `stopped`. */
  signal: AbortSignal;
  onTranscript(line: TranscriptLine): void;
  /** Takes each entry that `network.allow` lacked for this run, once. */
  onRefused?(entry: string): void;
  /**
   * Called, at the start, by an agent that can take guidance in the middle of a run; any other is restarted instead.
   * `send` answers false where it is too late. What it accepts, the agent sees before its answer counts.
   */
  onSteerable?(send: (text: string) => boolean): void;
}

export interface AgentReport {
  result: RunResult;
  usage: Usage;
}

export interface Agent {
  /** Agents of one provider are paused together when it is unavailable. */
  readonly provider: string;
  /** Never rejects: whatever goes wrong is a result. When it resolves, no process of the run is left. */
  run(request: AgentRequest): Promise<AgentReport>;
}

/** Whether the agent gets every tool, and a folder that it can write. */
export function mayWrite({ writable, mayRun = false }: AgentRequest): boolean {
  return writable || mayRun;
}
