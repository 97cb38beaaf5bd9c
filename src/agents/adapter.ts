import type { AgentReport, AgentRequest } from "../ports/agent.ts";

/** An attachment that a model can be shown. */
export interface Image {
  path: string;
  mediaType: string;
  base64: string;
}

/** An agent's way to one MCP server that we have connected to. It holds no secret. */
export interface McpLink {
  name: string;
  /** A program that speaks MCP on its standard input and output, by passing both to `socket`. */
  command: string;
  args: string[];
  socket: string;
  tools: readonly string[];
}

/** A request, with what was prepared for it. */
export interface Run extends AgentRequest {
  images: readonly Image[];
  servers: readonly McpLink[];
}

/** Drives one kind of agent. */
export interface Adapter {
  provider: string;
  /** Whether it wants `images`. Every adapter gets the files. */
  showsImages: boolean;
  run(run: Run): Promise<AgentReport>;
}
