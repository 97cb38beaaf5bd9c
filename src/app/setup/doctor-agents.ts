import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type Account, accountOf, badAddress, claudeFolder } from "../../agents/claude/account.ts";
import type { AgentSettings } from "../../domain/settings.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { sharableVariables } from "../../process/environment.ts";
import { findProgram } from "../../process/paths.ts";
import { agentsInUse } from "./agents-in-use.ts";
import type { Context as DoctorContext } from "./doctor-context.ts";
import { tryKeyHelper } from "./doctor-key-helper.ts";

type Context = Pick<DoctorContext, "root" | "settings" | "env" | "trial">;

interface Kind {
  program?: string;
  install: string;
  billing?(agent: AgentSettings, context: Context, subject: string): Promise<Diagnosis>;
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

/** In the order in which Claude Code prefers them. All come after a cloud, and before a stored login. */
const CLAUDE_CREDENTIALS: readonly (readonly [variable: string, payer: string])[] = [
  ["ANTHROPIC_AUTH_TOKEN", "A gateway's key"],
  ["ANTHROPIC_API_KEY", "An API key"],
  ["apiKeyHelper", "A helper's key"],
  ["CLAUDE_CODE_OAUTH_TOKEN", "A login"],
];

/** Checks each agent that a role uses or falls back to, without starting it or asking its provider. */
export async function checkAgents(context: Context): Promise<Diagnosis[]> {
  const { root, settings, env } = context;
  const shared = { ...context, env: sharableVariables(env, settings) };
  const checks = agentsInUse(settings).map(async ({ agent, isFallback, subject }): Promise<Diagnosis[]> => {
    const { program: usual = "", install, billing } = KINDS[agent.kind] ?? OWN_PROGRAM;
    const program = agent.command?.[0] ?? usual;
    const path = findProgram(program, root, env);
    if (!path) return [{ level: "problem", subject, detail: `${program} was not found.`, fix: install }];
    const payer = await billing?.(agent, shared, isFallback ? "fallback billing" : "billing");
    return [{ level: "ok", subject, detail: `Found ${path}.` }, ...(payer ? [payer] : [])];
  });
  const findings = (await Promise.all(checks)).flat();
  return [...new Map(findings.map((finding) => [finding.subject + finding.detail, finding])).values()];
}

async function claudeBilling(agent: AgentSettings, context: Context, subject: string): Promise<Diagnosis> {
  const account = accountOf(agent, context);
  const { env, cloud, settings } = account;
  const problem = badAddress(account);
  if (problem) return { level: "problem", subject, ...problem };
  if (cloud) {
    const detail = `Your ${cloud.name} account pays for Claude Code, since ${whereSet(cloud.switch, account)}.`;
    const exported = settings.awsCredentialExport && cloud.variables.test("AWS_REGION");
    const gaps = [...cloud.endpoint(env).gaps, ...(exported ? [] : [account.credentials.gap ?? []].flat())];
    if (gaps.length === 0) return { level: "ok", subject, detail };
    const lacking = gaps.map(({ lacks }) => lacks).join(" and ");
    // A wrapper, such as aws-vault, may set what we cannot see.
    const isWrapped = basename(agent.command?.[0] ?? "claude") !== "claude";
    return {
      level: isWrapped || gaps.every(({ hasDefault }) => hasDefault) ? "warning" : "problem",
      subject,
      detail: `${detail} It lacks ${lacking}${isWrapped ? ", unless its `command` sets that" : ""}.`,
      fix: gaps.map(({ fix }) => fix).join(" "),
    };
  }
  const set = CLAUDE_CREDENTIALS.find(([name]) => (name === "apiKeyHelper" ? settings.apiKeyHelper : env[name]));
  const failure = set?.[0] === "apiKeyHelper" && (await tryKeyHelper(account, await context.trial()));
  if (failure) return { ...failure, subject };
  if (set)
    return { level: "ok", subject, detail: `${set[1]} pays for Claude Code, since ${whereSet(set[0], account)}.` };
  const login = join(claudeFolder(env), ".credentials.json");
  if (existsSync(login))
    return { level: "ok", subject, detail: `A login pays for Claude Code, since ${login} exists.` };
  return {
    level: "warning",
    subject,
    detail: "No key or login file was found for Claude Code. A login in the macOS keychain cannot be seen from here.",
    fix: "Set ANTHROPIC_API_KEY, or run `claude` and log in.",
  };
}

function whereSet(name: string, { saved, settings, settingsFile }: Account): string {
  return saved.includes(name) || name in settings ? `${name} is set in ${settingsFile}` : `${name} is set`;
}
