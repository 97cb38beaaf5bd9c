import { createAgent } from "../../agents/index.ts";
import type { AgentContext } from "../../agents/program.ts";
import { answerSchema } from "../../domain/answers.ts";
import { defaultBranches } from "../../domain/branches.ts";
import type { AgentSettings } from "../../domain/settings.ts";
import { currentBranch } from "../../git/checkout.ts";
import { Mirror } from "../../git/mirror.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import type { CheckCommand, Revision, Workspace } from "../../ports/workspace.ts";
import { openRepository } from "../../workspace/repository.ts";
import { systemClock } from "../wiring/clock.ts";
import { connectRemote } from "../wiring/forges.ts";
import { agentsInUse } from "./agents-in-use.ts";
import type { Context } from "./doctor-context.ts";

/** No issue has this number, so a command that names things after ISSUE_NUMBER cannot affect a real one. */
const NO_ISSUE = 0;
const BUDGET_USD = 0.5;
const SHOWN_CHARACTERS = 1500;
const PROMPT = 'This only tests the connection. Read nothing and run nothing. Give "ok" as your findings.';
const COMMAND_FIX =
  "Correct the command. If it passes in your checkout, list what it lacks under `workspace`: env, copy_files or allow_paths.";

/** Runs the commands and each agent as the pipeline would, on the base branch, in the trial's folders. */
export async function tryWorkspace(context: Context, signal: AbortSignal): Promise<Diagnosis[]> {
  const { root, settings, env, log } = context;
  const server = (await connectRemote({ settings, env, log, clock: systemClock, signal }))?.server;
  const base = settings.base_branch ?? (await (server ? server.defaultBranch() : currentBranch(root))) ?? "HEAD";
  const { sandbox, mirror, workspaces } = await context.trial();
  const repository = openRepository({
    mirror: new Mirror(mirror),
    ...{ workspaces, server, base, checkout: root, settings, env, log, signal },
    sandbox: async () => sandbox,
  });
  await repository.assertUsable();
  const branches = defaultBranches(NO_ISSUE, base);
  const commit = (await repository.fetch(branches)).base;
  const revision = { commit, base: commit };
  const workspace = repository.workspace(NO_ISSUE, branches);
  try {
    const commands = await tryCommands(workspace, revision, signal);
    await workspace.checkout(revision, signal);
    return [...commands, ...(await tryAgents(workspace, { root, settings, env, sandbox }, signal))];
  } finally {
    await workspace.remove();
  }
}

async function tryCommands(workspace: Workspace, revision: Revision, signal: AbortSignal): Promise<Diagnosis[]> {
  const started: CheckCommand[] = [];
  const { command, passed, output } = await workspace.check(revision, signal, async (name) => void started.push(name));
  return started.map((subject): Diagnosis => {
    if (passed || subject !== command) return { level: "ok", subject, detail: "It passed in a fresh workspace." };
    const detail = `It failed in a fresh workspace:\n${output.slice(-SHOWN_CHARACTERS)}`;
    return { level: "problem", subject, detail, fix: COMMAND_FIX };
  });
}

/** One call to each different agent, even if it is one role's own and another's fallback. */
function tryAgents({ directory }: Workspace, context: AgentContext, signal: AbortSignal): Promise<Diagnosis[]> {
  const calls = new Map<string, ReturnType<typeof tryAgent>>();
  const findings = agentsInUse(context.settings).map(async ({ agent, subject }): Promise<Diagnosis> => {
    const key = JSON.stringify(agent);
    const call = calls.get(key) ?? tryAgent(agent, directory, context, signal);
    calls.set(key, call);
    const { level, ...words } = await call;
    return { level, subject, ...words };
  });
  return Promise.all(findings);
}

async function tryAgent(
  settings: AgentSettings,
  directory: string,
  context: AgentContext,
  signal: AbortSignal,
): Promise<Omit<Diagnosis, "subject">> {
  const agent = await createAgent(settings, context);
  const { result } = await agent.run({
    ...{ directory, signal, prompt: PROMPT, budgetUsd: BUDGET_USD, writable: false },
    role: "research",
    schema: answerSchema("research"),
    issue: { number: NO_ISSUE, title: "Test the connection" },
    onTranscript: () => {},
  });
  if (result.kind === "answer") return { level: "ok", detail: `${agent.provider} answered.` };
  const detail = `${agent.provider} gave no answer. ${"reason" in result ? result.reason : "It was stopped."}`;
  const fix = "Check its key or login. List variables that it lacks in its `env`, and files in workspace.allow_paths.";
  return { level: "problem", detail, fix };
}
