import { geminiSettingsIn, profileOf } from "../../agents/acp/profiles.ts";
import { roleSchema } from "../../domain/answers.ts";
import { messageOf } from "../../domain/errors.ts";
import { type McpServerSettings, serversFor } from "../../domain/mcp-settings.ts";
import { withRefusals } from "../../domain/network.ts";
import { spellingsOf } from "../../domain/rules/secrets.ts";
import { isNamedAsSecret } from "../../domain/rules/server-secrets.ts";
import { agentSettingsFor, allAgents, settingsOfEachLabel } from "../../domain/settings.ts";
import { plural } from "../../domain/text/format.ts";
import { Refusals } from "../../network/refusals.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { serverVariables } from "../../process/environment.ts";
import type { Context } from "./doctor-context.ts";

const PROVIDER_KEY = /^(ANTHROPIC|OPENAI|CODEX|GEMINI)_API_KEY$/;

/** Starts or calls each server as a run would, and lists its tools. It calls none of them. */
export async function checkMcpServers(context: Context): Promise<Diagnosis[]> {
  const servers = Object.entries(context.settings.mcp_servers);
  if (servers.length === 0) return [];
  const tried = await Promise.all(servers.map(([name, server]) => tryServer(name, server, context)));
  return [...tried, ...checkSecrets(context), ...(await checkGemini(context))];
}

async function tryServer(name: string, server: McpServerSettings, context: Context): Promise<Diagnosis> {
  const subject = `mcp_servers.${name}`;
  const { sandbox, absence } = await context.trial();
  if (absence && context.settings.network.allow) {
    const detail = "It was not tried, since nothing would hold it to network.allow.";
    return { level: "warning", subject, detail, fix: "Correct the problem with the sandbox first." };
  }
  const { connect } = await import("../../agents/mcp/connect.ts");
  const refusals = new Refusals(context.settings.network.allow);
  // `connect` itself says so if a server's `url` is not listed.
  const onRefused = server.url === undefined ? (entry: string): void => refusals.add(entry) : undefined;
  try {
    const { tools, close } = await connect(name, server, { ...context, sandbox }, { onRefused });
    await close();
    return { level: "ok", subject, detail: `It offers ${plural(tools.length, "tool")}.` };
  } catch (error) {
    const fix = "Correct or remove it. No role that gets it can run until then.";
    return { level: "problem", subject, detail: withRefusals(messageOf(error), refusals.entries), fix };
  }
}

function checkSecrets({ settings, env }: Context): Diagnosis[] {
  const wanted = [...allAgents(settings), settings.workspace].flatMap((user) => user.env);
  const warning = (detail: string, fix: string): Diagnosis => ({
    level: "warning",
    subject: "mcp_servers",
    detail,
    fix,
  });
  return serverVariables(settings).flatMap((name) => {
    if (wanted.includes(name) || PROVIDER_KEY.test(name)) {
      const detail = `${name} is for a server alone, so no agent or command gets it.`;
      return warning(detail, "If they need it, give the server a variable of its own.");
    }
    const value = env[name]?.trim();
    if (!value || !isNamedAsSecret(name) || spellingsOf([value]).length > 0) return [];
    return warning(`${name} is too short to be redacted.`, "Use one of 8 characters or more.");
  });
}

async function checkGemini({ settings, env, files }: Context): Promise<Diagnosis[]> {
  const roles = roleSchema.options.filter((role) => serversFor(settings.mcp_servers, { role }).length > 0);
  const usesGemini = settingsOfEachLabel(settings)
    .flatMap((own) => roles.map((role) => agentSettingsFor(own, role)))
    .flatMap((agent) => [agent, agent.fallback])
    .some((agent) => agent?.kind === "acp" && profileOf(agent.command ?? [], env).provider === "gemini");
  if (!usesGemini) return [];
  const { paths, isTracked } = await files();
  const present = [...paths.filter(isTracked), ...settings.workspace.copy_files].map((path) => path.split("/")[0]);
  const found = geminiSettingsIn((name) => present.includes(name));
  return found ? [{ level: "problem", subject: "mcp_servers", ...found }] : [];
}
