import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentSettings, Settings } from "../../domain/settings.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import type { Environment } from "../../process/environment.ts";
import { findProgram } from "../../process/paths.ts";
import { agentsInUse } from "./agents-in-use.ts";

interface Kind {
  program?: string;
  install: string;
  billing?(env: Environment, subject: string): Diagnosis;
}

const OWN_PROGRAM: Kind = { install: "Install it, or correct the agent's `command`." };
const KINDS: Readonly<Partial<Record<AgentSettings["kind"], Kind>>> = {
  claude: {
    program: "claude",
    install: "Install it with `npm install -g @anthropic-ai/claude-code`, or give its path as the agent's `command`.",
    billing: claudeBilling,
  },
  codex: {
    program: "codex",
    install: "Install it with `npm install -g @openai/codex`, or give its path as the agent's `command`.",
  },
};

/** In the order in which Claude Code prefers them. All come before a stored login. */
const CLAUDE_CREDENTIALS: readonly (readonly [variable: string, payer: string])[] = [
  ["CLAUDE_CODE_USE_BEDROCK", "Your Amazon Bedrock account"],
  ["CLAUDE_CODE_USE_VERTEX", "Your Google Vertex account"],
  ["ANTHROPIC_AUTH_TOKEN", "A gateway's key"],
  ["ANTHROPIC_API_KEY", "An API key"],
  ["CLAUDE_CODE_OAUTH_TOKEN", "A login"],
];

/** Checks each agent that a role uses or falls back to, without starting it or reading a credential. */
export function checkAgents({
  root,
  settings,
  env,
}: {
  root: string;
  settings: Settings;
  env: Environment;
}): Diagnosis[] {
  const findings = agentsInUse(settings).flatMap(({ agent, isFallback, subject }): Diagnosis[] => {
    const { program: usual = "", install, billing } = KINDS[agent.kind] ?? OWN_PROGRAM;
    const program = agent.command?.[0] ?? usual;
    const path = findProgram(program, root, env);
    if (!path) return [{ level: "problem", subject, detail: `${program} was not found.`, fix: install }];
    const payer = billing?.(env, isFallback ? "fallback billing" : "billing");
    return [{ level: "ok", subject, detail: `Found ${path}.` }, ...(payer ? [payer] : [])];
  });
  return [...new Map(findings.map((finding) => [finding.subject + finding.detail, finding])).values()];
}

function claudeBilling(env: Environment, subject: string): Diagnosis {
  const set = CLAUDE_CREDENTIALS.find(([variable]) => env[variable]);
  if (set) return { level: "ok", subject, detail: `${set[1]} pays for Claude Code, since ${set[0]} is set.` };
  const login = join(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), ".claude"), ".credentials.json");
  if (existsSync(login))
    return { level: "ok", subject, detail: `A login pays for Claude Code, since ${login} exists.` };
  return {
    level: "warning",
    subject,
    detail: "No key or login file was found for Claude Code. A login in the macOS keychain cannot be seen from here.",
    fix: "Set ANTHROPIC_API_KEY, or run `claude` and log in.",
  };
}
