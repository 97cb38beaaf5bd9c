// A small MCP server, made with the official SDK. Run as a program, it speaks on standard input and output.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { UrlElicitationRequiredError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const say = (text) => ({ content: [{ type: "text", text }] });

/** `look_up` quotes the secret, as a careless server might, and shows by its length that it arrived. */
function glossary(secret) {
  const server = new McpServer({ name: "glossary", version: "1" });
  server.registerTool("look_up", { description: "Explains a word.", inputSchema: { word: z.string() } }, ({ word }) =>
    say(`${word} is known, by the key ${secret} of length ${secret.length}`),
  );
  return server;
}

/** Serves it on loopback, to those who send `expected` as this header. */
export async function serveOverHttp(header, expected) {
  const listener = createServer(async (request, response) => {
    if (request.headers[header] !== expected) return void response.writeHead(401).end();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await glossary(expected).connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const stop = () => void listener.close().closeAllConnections();
  return { url: `http://127.0.0.1:${listener.address().port}/mcp`, stop };
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const server = glossary(process.env.GLOSSARY_PASS ?? "");
  server.registerTool("describe", { description: "Starts a helper, and says where this runs." }, () => {
    const pids = [process.pid, spawn("sleep", ["100"]).pid];
    return say(JSON.stringify({ pids, directory: process.cwd(), env: Object.keys(process.env) }));
  });
  // The SDK sends this error as one of the protocol, and any other as a result.
  server.registerTool("postgres_query", { description: "Signs in with postgres." }, () => {
    throw new UrlElicitationRequiredError([], "Refused postgres");
  });
  server.registerTool("flood", { description: "Answers at great length." }, () => say("x".repeat(5_000_000)));
  server.registerTool("crash", { description: "Exits." }, () => process.exit(1));
  console.log("Ready, says a line that is no message.");
  await server.connect(new StdioServerTransport());
}
