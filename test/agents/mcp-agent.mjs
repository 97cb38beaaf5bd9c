// A `command` agent that calls the tools named in its arguments, as `server.tool`, and answers with what it saw.
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const { mcp_servers } = await json(process.stdin);
const clients = {};
for (const { name, command, args } of mcp_servers) {
  clients[name] = new Client({ name: "agent", version: "1" });
  await clients[name].connect(new StdioClientTransport({ command, args }));
}
const { tools } = await Object.values(clients)[0].listTools();
const results = [];
for (const [server, name] of process.argv.slice(2).map((call) => call.split("."))) {
  const result = await clients[server].callTool({ name, arguments: { word: "Lane" } }).catch((error) => error);
  results.push(result.message ?? result.content[0].text);
}
console.log(JSON.stringify({ answer: { results, tools, mcp_servers, env: process.env } }));
process.exit();
