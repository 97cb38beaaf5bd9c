import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ListToolsResultSchema, type Tool } from "@modelcontextprotocol/sdk/types.js";
import { LastingError, messageOf, UserError } from "../../domain/errors.ts";
import { bearerVariables, type McpServerSettings, variablesOf } from "../../domain/mcp-settings.ts";
import { addressOfUrl, entryFor } from "../../domain/network.ts";
import { redact, spellingsOf } from "../../domain/rules/secrets.ts";
import type { Settings } from "../../domain/settings.ts";
import { routeTo } from "../../http/proxy.ts";
import type { Invocation } from "../../network/provider.ts";
import type { AgentRequest } from "../../ports/agent.ts";
import { buildEnvironment, type Environment, serverSecrets, withoutForgeToken } from "../../process/environment.ts";
import { expandHome, userHome } from "../../process/paths.ts";
import { describeEnding } from "../../process/run.ts";
import { QUOTED_LENGTH, shorten } from "../output.ts";
import type { AgentContext } from "../program.ts";
import { ProgramTransport } from "./program-transport.ts";

/** Our own connection to one of `mcp_servers`. */
export interface Connection {
  name: string;
  client: Client;
  tools: Tool[];
  /** Every spelling of the servers' secrets, to remove from what this one says. */
  secrets: readonly string[];
  close(): Promise<void>;
}

/** Long enough for `npx` to download a server. */
const START_MS = 60_000;
const GOODBYE_MS = 1000;
const MAX_TOOLS = 1000;

/** Starts or calls a server, and lists its tools. If that fails, it throws a `UserError` that holds no secret. */
export async function connect(
  name: string,
  server: McpServerSettings,
  { root, settings, env: source, sandbox }: AgentContext,
  { signal, onRefused }: Partial<Pick<AgentRequest, "signal" | "onRefused">> = {},
): Promise<Connection> {
  const env = withoutForgeToken(source, settings);
  assertVariables(name, server, source, env);
  if (server.url !== undefined) await assertListed(name, server.url, settings, onRefused);
  const secrets = spellingsOf(serverSecrets(source, settings));
  // A program holds secrets, so it starts in the user's checkout. In a workspace, a relative path would find an agent's code.
  const transport =
    server.url === undefined
      ? new ProgramTransport(
          root,
          await sandbox.confineNetwork({ ...invocationOf(server, env), directory: root, onRefused }),
        )
      : new StreamableHTTPClientTransport(new URL(server.url), {
          requestInit: { headers: headersOf(server, env) },
          fetch: fetchWithProxy(env),
        });
  const client = new Client({ name: "hydraflow", version: "1" });
  const close = async (): Promise<void> => {
    if (transport instanceof StreamableHTTPClientTransport) await endSession(transport);
    await transport.close();
  };

  // Closing fails whatever is under way. A signal on each request would miss the handshake's last message.
  let timedOut = false;
  const giveUp = (): void => void transport.close();
  const timer = setTimeout(() => {
    timedOut = true;
    giveUp();
  }, START_MS);
  signal?.addEventListener("abort", giveUp);
  try {
    signal?.throwIfAborted();
    await client.connect(transport, { timeout: 2 * START_MS });
    return { name, client, tools: await listTools(client), secrets, close };
  } catch (error) {
    const { cause, lasting } = timedOut ? TIMED_OUT : failureOf(error, transport);
    await close();
    const problem = `The MCP server ${shorten(redact(cause, secrets), QUOTED_LENGTH)}`;
    throw new (lasting ? LastingError : UserError)(`Check mcp_servers.${name}. ${problem}`);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  }
}

function assertVariables(name: string, server: McpServerSettings, source: Environment, allowed: Environment): void {
  for (const variable of variablesOf(server)) {
    if (allowed[variable]?.trim()) continue;
    throw new LastingError(
      source[variable]?.trim()
        ? `Give the MCP server ${name} a token of its own. ${variable} holds HydraFlow's, with which an agent could merge its own work.`
        : `Set ${variable}, and start HydraFlow again. The MCP server ${name} needs it, and .env supplies only HYDRAFLOW_ lines.`,
    );
  }
}

/** We call the server, but with what an agent tells us to send. */
async function assertListed(
  name: string,
  url: string,
  { network }: Settings,
  onRefused?: (entry: string) => void,
): Promise<void> {
  const address = addressOfUrl(url);
  if (!network.allow || (await import("../../network/proxy.ts")).isAllowed(network.allow, address)) return;
  onRefused?.(entryFor(address));
  throw new LastingError(`Add "${entryFor(address)}" to network.allow. The MCP server ${name} is at that address.`);
}

function invocationOf({ command = [], env: names }: McpServerSettings, env: Environment): Invocation {
  return {
    argv: command.map((part) => expandHome(part, userHome(env))),
    // With no terminal to ask on, `npx` would download whatever has the name of a program that is not installed.
    env: { ...buildEnvironment(env, { names }), npm_config_yes: "false" },
  };
}

function headersOf(server: McpServerSettings, env: Environment): Record<string, string> {
  const value = (variable: string): string => env[variable]?.trim() ?? "";
  return Object.fromEntries([
    ...bearerVariables(server).map((variable) => ["Authorization", `Bearer ${value(variable)}`]),
    ...Object.entries(server.headers ?? {}).map(([header, variable]) => [header, value(variable)]),
  ]);
}

/** The SDK follows a redirect only within the server's origin, so the headers go nowhere else. */
function fetchWithProxy(env: Environment): FetchLike {
  return async (url, { method, headers, body, signal } = {}) => {
    const route = await routeTo(String(url), env);
    const response = await route.fetch(String(url), {
      ...{ method, signal, redirect: "manual" },
      headers: Object.fromEntries(new Headers(headers)),
      body: typeof body === "string" ? body : undefined,
    });
    if (response instanceof Response) return response;
    // Through a proxy it is undici's own class. A stream that breaks tells its reader.
    const { readable, writable } = new TransformStream();
    response.body?.pipeTo(writable).catch(() => {});
    return new Response(response.body && readable, { status: response.status, headers: [...response.headers] });
  };
}

/** A courtesy, which must not hold up the end of the run. */
async function endSession(transport: StreamableHTTPClientTransport): Promise<void> {
  const timer = setTimeout(() => void transport.close(), GOODBYE_MS);
  await transport.terminateSession().catch(() => {});
  clearTimeout(timer);
}

async function listTools(client: Client): Promise<Tool[]> {
  const tools: Tool[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.request({ method: "tools/list", params: { cursor } }, ListToolsResultSchema);
    tools.push(...page.tools);
    cursor = page.nextCursor;
    if (tools.length > MAX_TOOLS) throw new Error(`it has over ${MAX_TOOLS} tools`);
  } while (cursor);
  return tools;
}

interface Failure {
  /** Completes a sentence whose subject is the server. */
  cause: string;
  lasting: boolean;
}

const TIMED_OUT: Failure = { cause: `did not answer in ${START_MS / 1000} seconds.`, lasting: false };

function failureOf(error: unknown, transport: ProgramTransport | StreamableHTTPClientTransport): Failure {
  if (transport instanceof ProgramTransport && transport.ending && transport.ending.kind !== "stopped") {
    // The line that names an error is often followed by a long stack trace.
    const said = transport.stderr.find((line) => /error\b.*:/i.test(line)) ?? transport.stderr.at(-1) ?? "";
    const cause = `${describeEnding(transport.ending)}. ${said}`;
    return { cause: cause.trim(), lasting: true };
  }
  if (error instanceof StreamableHTTPError && error.code !== undefined && error.code > 0) {
    const { code } = error;
    const hint = code === 401 || code === 403 ? "Its token is missing or was refused." : error.message;
    return { cause: `answered with status ${code}. ${hint}`, lasting: code < 500 && code !== 408 && code !== 429 };
  }
  if (error instanceof TypeError)
    return { cause: `cannot be reached: ${messageOf(error.cause ?? error)}`, lasting: false };
  return { cause: `cannot be used: ${messageOf(error)}`, lasting: true };
}
