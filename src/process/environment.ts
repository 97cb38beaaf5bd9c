import { TOKEN_VARIABLES } from "../domain/forges.ts";
import { variablesOf } from "../domain/mcp-settings.ts";
import { secretsIn } from "../domain/rules/server-secrets.ts";
import type { Settings } from "../domain/settings.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

const BASIC_NAMES = [
  ...["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LANGUAGE"],
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"],
  ...PROXIES,
  ...PROXIES.map((name) => name.toLowerCase()),
];

/**
 * The environment of a child process: the basics, and what `allow` lists. Our own variables hold the forge token
 * and the database address, so none of them passes, even when it is listed.
 */
export function buildEnvironment(
  source: Environment,
  allow: { prefixes?: readonly string[]; names: readonly string[] },
): Record<string, string> {
  const names = new Set([...BASIC_NAMES, ...allow.names]);
  const prefixes = ["LC_", ...(allow.prefixes ?? [])];
  // Makes test tools run once, without prompts.
  const built: Record<string, string> = { CI: "true" };
  for (const [name, value] of Object.entries(source)) {
    if (value === undefined || name.startsWith("HYDRAFLOW_")) continue;
    if (names.has(name) || prefixes.some((prefix) => name.startsWith(prefix))) built[name] = value;
  }
  return built;
}

/** Adds options that every Java program starts with. */
export function withJavaOptions(env: Environment, options: readonly string[]): Environment {
  return { ...env, JAVA_TOOL_OPTIONS: [env.JAVA_TOOL_OPTIONS ?? [], options].flat().join(" ") };
}

/** Whether this is a job on a machine that is thrown away afterwards, as in GitHub Actions. */
export function isTemporaryMachine(env: Environment): boolean {
  return env.GITHUB_ACTIONS === "true" || Boolean(env.HYDRAFLOW_STATE_KEY);
}

/** Removes every variable that holds the forge's token. With the token, an agent could merge its own work. */
export function withoutForgeToken(env: Environment, { forge }: Settings): Environment {
  const token = TOKEN_VARIABLES[forge.kind].map((name) => env[name]?.trim()).find(Boolean);
  if (token === undefined) return env;
  return Object.fromEntries(Object.entries(env).filter(([, value]) => value?.trim() !== token));
}

/** The variables that are for MCP servers alone. The basics are not, since every program gets them. */
export function serverVariables({ mcp_servers }: Settings): string[] {
  const names = new Set(Object.values(mcp_servers).flatMap(variablesOf));
  return [...names].filter((name) => !BASIC_NAMES.includes(name));
}

/** What may be secret in the values of those variables. */
export function serverSecrets(env: Environment, settings: Settings): string[] {
  const headers = Object.values(settings.mcp_servers).flatMap((server) => (server.url ? variablesOf(server) : []));
  return serverVariables(settings).flatMap((name) =>
    secretsIn(name, env[name]?.trim() ?? "", { isHeader: headers.includes(name) }),
  );
}

/** What agents and commands may be given: neither the forge's token nor an MCP server's variables, even if listed. */
export function sharableVariables(env: Environment, settings: Settings): Environment {
  const withheld = serverVariables(settings);
  const entries = Object.entries(withoutForgeToken(env, settings));
  return Object.fromEntries(entries.filter(([name]) => !withheld.includes(name)));
}
