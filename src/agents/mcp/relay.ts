import { createServer } from "node:net";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  CallToolRequestSchema,
  CallToolResultSchema,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { kindOf, messageOf, UserError } from "../../domain/errors.ts";
import { serversFor } from "../../domain/mcp-settings.ts";
import { redact, redactAll } from "../../domain/rules/secrets.ts";
import type { AgentReport, AgentRequest } from "../../ports/agent.ts";
import { listenOnSocket } from "../../process/listen.ts";
import type { McpLink } from "../adapter.ts";
import type { Outage } from "../outage.ts";
import { type AgentContext, unlessStopped } from "../program.ts";
import { type Connection, connect } from "./connect.ts";

// An agent that started or called a server itself would hold its secrets. So we do, and relay the agent's calls from a
// socket that lasts for one run.

/** What the agent starts in place of the server. */
const PIPE_TO_SOCKET =
  "const s=require('node:net').connect(process.argv[1]);process.stdin.pipe(s).pipe(process.stdout)";
const MAX_AGENT_CONNECTIONS = 32;

interface Relay {
  link: McpLink;
  /** Whether the agent has asked for the tools, or called one. */
  used: boolean;
  close(): Promise<void>;
}

/** Runs an agent with the servers of its role. If one cannot be used, the agent is not started, and is `unavailable`. */
export async function withMcpServers(
  request: AgentRequest,
  context: AgentContext,
  run: (servers: readonly McpLink[]) => Promise<AgentReport>,
): Promise<AgentReport> {
  const { settings } = context;
  // A call that hangs must fail before the agent's silence ends the whole run.
  const callTimeoutMs = (settings.agent_idle_timeout * 1000) / 2;
  const servers = serversFor(settings.mcp_servers, request);
  const opened = await Promise.allSettled(
    servers.map(async ([name, server]) => {
      const connection = await connect(name, server, context, request);
      return openRelay(connection, callTimeoutMs).catch(async (error: unknown) => {
        await connection.close();
        throw error;
      });
    }),
  );
  const relays = opened.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
  try {
    for (const [index, each] of opened.entries()) {
      if (each.status === "fulfilled") continue;
      return { result: unlessStopped(outageOf(servers[index]?.[0], each.reason), request), usage: {} };
    }
    const report = await run(relays.map(({ link }) => link));
    for (const { link } of relays.filter(({ used }) => !used && report.result.kind === "answer")) {
      request.onTranscript({ kind: "note", text: `The agent did not load the MCP server ${link.name}.` });
    }
    return report;
  } finally {
    await Promise.allSettled(relays.map((relay) => relay.close()));
  }
}

function outageOf(server: string | undefined, error: unknown): Outage {
  const reason =
    error instanceof UserError ? error.message : `Could not relay the MCP server ${server}: ${messageOf(error)}`;
  return { kind: "unavailable", server, reason, lasting: kindOf(error) !== "passing" || undefined };
}

async function openRelay(connection: Connection, timeout: number): Promise<Relay> {
  const { name, client, secrets } = connection;
  // A server may quote its own secret. Names and schemas stay as they are, since calls must match them.
  const clean = (text: string | undefined): string | undefined => text && redact(text, secrets);
  const tools = connection.tools.map((tool) => ({ ...tool, description: clean(tool.description) }));

  const listener = createServer((socket) => {
    const options = { capabilities: { tools: {} }, instructions: clean(client.getInstructions()) };
    const server = new Server({ name, version: "1" }, options);
    server.setRequestHandler(ListToolsRequestSchema, () => {
      relay.used = true;
      return { tools };
    });
    server.setRequestHandler(CallToolRequestSchema, async ({ method, params }, { signal }) => {
      relay.used = true;
      const call = { method, params: { name: params.name, arguments: params.arguments } };
      try {
        const result = await client.request(call, CallToolResultSchema, { signal, timeout });
        return CallToolResultSchema.parse(redactAll(result, secrets));
      } catch (error) {
        const code = error instanceof McpError ? error.code : undefined;
        throw Object.assign(new Error(clean(messageOf(error))), { code });
      }
    });
    server.onclose = (): void => void socket.destroy();
    // The error is followed by `close`, which cancels the calls under way.
    socket.on("error", () => {}).on("close", () => void server.close());
    void server.connect(new StdioServerTransport(socket, socket));
  });
  listener.maxConnections = MAX_AGENT_CONNECTIONS;
  const { address: path, close } = await listenOnSocket(listener);

  const relay: Relay = {
    link: {
      ...{ name, command: process.execPath, args: ["-e", PIPE_TO_SOCKET, path], socket: path },
      tools: tools.map((tool) => tool.name),
    },
    used: false,
    async close(): Promise<void> {
      await Promise.all([close(), connection.close()]);
    },
  };
  return relay;
}
