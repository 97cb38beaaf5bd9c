import { realpath } from "node:fs/promises";
import type { AgentSettings } from "../../domain/settings.ts";
import { type AgentRequest, mayWrite } from "../../ports/agent.ts";
import { buildEnvironment } from "../../process/environment.ts";
import type { McpLink, Run } from "../adapter.ts";
import type { AgentContext } from "../program.ts";

export const CODEX_PREFIXES: readonly string[] = ["OPENAI_", "CODEX_"];

/** A search on the provider's side would go round the list. The others would only show as refused hosts. */
const WITH_NETWORK_LIST = [
  ...['web_search="disabled"', "analytics.enabled=false", "check_for_update_on_startup=false"],
  ...["features.plugins=false", "features.apps=false"],
];

export function codexEnvironment(agent: AgentSettings, context: AgentContext): Record<string, string> {
  const names = [...agent.env, ...context.settings.workspace.env];
  const env = buildEnvironment(context.env, { prefixes: CODEX_PREFIXES, names });
  // `codex exec` reads the key only under its own name.
  const key = env.CODEX_API_KEY || env.OPENAI_API_KEY;
  return key ? { ...env, CODEX_API_KEY: key } : env;
}

/** The command line that a first turn and a resumed one share. */
export async function codexCommand(agent: AgentSettings, request: Run, context: AgentContext): Promise<string[]> {
  const env = codexEnvironment(agent, context);
  const shared = buildEnvironment(context.env, { names: context.settings.workspace.env });
  const paths = new Set([request.directory, await realpath(request.directory)]);
  const untrusted = [...paths].map((path) => `${toml(path)}={trust_level="untrusted"}`);
  const config = [
    'approval_policy="never"',
    `sandbox_mode=${toml(sandboxMode(request, context))}`,
    "sandbox_workspace_write.network_access=true",
    // A trusted project's `.codex` can start servers and hooks, and the user may trust a folder above ours.
    `projects={${untrusted.join(",")}}`,
    // The model's commands get the same variables as the repository's commands, so no API key.
    `shell_environment_policy.exclude=${toml(Object.keys(env).filter((name) => !(name in shared)))}`,
    "features.shell_snapshot=false",
    // The prompt has the repository's instructions from the base. The workspace's copy may have been rewritten.
    "project_doc_max_bytes=0",
    ...request.servers.map((server) => serverConfig(server, context.settings.agent_timeout)),
    // Codex ignores the variable, and would send a gateway's key to OpenAI.
    ...(env.OPENAI_BASE_URL ? [`openai_base_url=${toml(env.OPENAI_BASE_URL)}`] : []),
    ...(context.settings.network.allow ? WITH_NETWORK_LIST : []),
  ];
  return [
    ...(agent.command ?? ["codex"]),
    // The user's rules can let a command out of Codex's sandbox, also in a read-only role.
    ...["exec", "--json", "--skip-git-repo-check", "--ignore-rules"],
    ...config.flatMap((setting) => ["--config", setting]),
    ...(agent.model === undefined ? [] : ["--model", agent.model]),
  ];
}

/** Adds a setting after the others, so that it wins. After `resume`, it would replace them all. */
export function withConfig(argv: readonly string[], key: string, value: string): string[] {
  return argv.toSpliced(argv.lastIndexOf("--config") + 2, 0, "--config", `${key}=${toml(value)}`);
}

/** With `required`, Codex waits for the server's tools before its first request. */
function serverConfig({ name, command, args }: McpLink, seconds: number): string {
  const options = `required=true,default_tools_approval_mode="approve",tool_timeout_sec=${seconds}`;
  return `mcp_servers.${name}={command=${toml(command)},args=${toml(args)},enabled=true,${options}}`;
}

/** Codex's sandbox cannot start inside ours, and then every command fails. */
function sandboxMode(request: AgentRequest, { sandbox }: AgentContext): string {
  if (sandbox.kind !== "none") return "danger-full-access";
  return mayWrite(request) ? "workspace-write" : "read-only";
}

/** JSON's strings and arrays are also TOML's. */
function toml(value: string | readonly string[]): string {
  return JSON.stringify(value);
}
