import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { CLAUDE_PREFIXES } from "../../agents/claude/account.ts";
import { CODEX_PREFIXES } from "../../agents/codex/invocation.ts";
import type { AgentSettings } from "../../domain/settings.ts";
import { oneLine } from "../../domain/text/format.ts";
import { commandLine } from "../../domain/text/shell.ts";
import { git } from "../../git/git.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { buildEnvironment, type Environment, sharableVariables } from "../../process/environment.ts";
import { findProgram } from "../../process/paths.ts";
import { failureOf, type Outcome, runProbe } from "../../sandbox/machine.ts";
import type { Confinement, Sandbox } from "../../sandbox/sandbox.ts";
import { agentsInUse } from "./agents-in-use.ts";
import type { Context } from "./doctor-context.ts";

/** Something that runs need of the sandbox. */
interface Need {
  /** A shell command that succeeds if the need is met. `$1` is a file in the state folder, and `$2` is Node. */
  test: string;
  /** Completes "In the sandbox, …". */
  failure: string;
  fix: string;
}

const subject = "sandbox";
const REPORT = "This is a fault in the sandbox's rules for this machine: please report it.";

const NEEDS: readonly Need[] = [
  { test: "echo > written", failure: "the workspace cannot be written", fix: REPORT },
  {
    test: 'echo > "$TMPDIR/written" && rm "$(mktemp)"',
    failure: "no temporary file can be made",
    fix: "Check that the temporary folder has room, and that `mktemp` is on PATH.",
  },
  { test: 'echo > "$XDG_CACHE_HOME/written"', failure: "the cache cannot be written", fix: REPORT },
  {
    test: "git status --short",
    failure: "`git status` fails",
    fix: "List what git lacks in workspace.allow_paths, or put the system's git first on PATH.",
  },
  {
    test: '! cat "$1"',
    failure: "the state folder can be read",
    fix: "Check that `bwrap` on PATH is the real bubblewrap. If it is, or this is macOS, please report it.",
  },
];

/** The request names no host, so the proxy answers it without calling any. */
const CALL_PROXY = 'http.get(process.env.HTTP_PROXY, () => process.exit()).on("error", fail)';
const CALL_SELF =
  'const s = net.createServer().listen(0, "127.0.0.1", () => net.connect(s.address().port, "127.0.0.1", process.exit).on("error", fail)).on("error", fail)';
const FIREWALL = "Have this machine's firewall allow connections on 127.0.0.1, or remove network.allow.";

const NETWORK_NEEDS: readonly Need[] = [
  { test: inNode(CALL_PROXY), failure: "the proxy for network.allow does not answer", fix: FIREWALL },
  { test: inNode(CALL_SELF), failure: "a test cannot call its own server on loopback", fix: FIREWALL },
];

/** The agents that print their version at no cost, each with its variables and the one that moves its login. */
const AGENTS: Readonly<Partial<Record<AgentSettings["kind"], { prefixes: readonly string[]; login: string }>>> = {
  claude: { prefixes: CLAUDE_PREFIXES, login: "CLAUDE_CONFIG_DIR" },
  codex: { prefixes: CODEX_PREFIXES, login: "CODEX_HOME" },
};

const SHARED_LOOPBACK: Diagnosis = {
  level: "warning",
  subject: "network.allow",
  detail:
    "On macOS the sandbox shares this machine's loopback, so every service on localhost is reachable, listed or not.",
  fix: "Stop any local proxy, and any service that agents must not reach, or run HydraFlow on Linux.",
};

/** Confines a few small programs as a run would, in a temporary repository. */
export async function checkSandbox(context: Context): Promise<Diagnosis[]> {
  const { sandbox, absence, state } = await context.trial();
  if (absence) {
    const { kind, detail, fix } = absence;
    return [{ level: kind === "risk" || kind === "chosen" ? "warning" : "problem", subject, detail, fix }];
  }
  const directory = join(state, "probe");
  await git(["init", "--quiet", "--template=", directory]);
  const [unmet, agents] = await Promise.all([
    tryNeeds(context, sandbox, directory, join(state, "planted")),
    Promise.all(programsOf(context).map((agent) => tryAgent(agent, context, sandbox, { directory, state }))),
  ]);
  // If nothing works, that is the agents' trouble too.
  const found = unmet.length > 0 ? unmet : agents.flat();
  const closed = context.settings.network.allow !== undefined;
  const name = sandbox.kind === "seatbelt" ? "sandbox-exec" : sandbox.kind;
  const detail = `Agents and commands run in ${name}${closed ? ", held to network.allow" : ""}.`;
  return [
    ...(found.length > 0 ? found : [{ level: "ok", subject, detail } as const]),
    ...(closed && sandbox.kind === "seatbelt" ? [SHARED_LOOPBACK] : []),
  ];
}

async function tryNeeds(context: Context, sandbox: Sandbox, directory: string, planted: string): Promise<Diagnosis[]> {
  const closed = context.settings.network.allow !== undefined;
  const needs = closed ? [...NEEDS, ...NETWORK_NEEDS] : NEEDS;
  await writeFile(planted, "");
  // A file that is named in the arguments is opened to the program, so the planted one is named in the script.
  const script = [
    `set -- ${commandLine([planted])} "$1"`,
    ...needs.map(({ test }, index) => `said=$({ ${test}; } 2>&1) || echo "unmet ${index}" $said`),
  ];
  const argv = ["sh", "-fc", script.join("\n"), "sh", ...(closed ? [process.execPath] : [])];
  const outcome = await runConfined(sandbox, { argv, env: environmentOf(context), directory, writable: true });
  const failure = failureOf(outcome);
  if (failure) {
    const fix = "Check the paths in workspace.allow_paths and on PATH. If they are sound, please report it.";
    return [{ level: "problem", subject, detail: `A shell with a run's profile ${failure}.`, fix }];
  }
  return needs.flatMap(({ failure, fix }, index): Diagnosis[] => {
    const line = outcome.lines.find((each) => `${each} `.startsWith(`unmet ${index} `));
    if (line === undefined) return [];
    const said = oneLine(line.replace(/^unmet \d+/, ""), 300);
    return [{ level: "problem", subject, detail: `In the sandbox, ${failure}${said ? `: ${said}` : "."}`, fix }];
  });
}

/** Each different program, except one that is missing, or that needs the repository's files. */
function programsOf({ root, settings, env }: Context): AgentSettings[] {
  const agents = agentsInUse(settings).map(({ agent }) => agent);
  const usable = agents.filter(({ kind, command }) => {
    const inRepository = command?.some(
      (word) => !isAbsolute(word) && /[/.]/.test(word) && existsSync(join(root, word)),
    );
    return AGENTS[kind] && !inRepository && findProgram(command?.[0] ?? kind, root, env);
  });
  return [...new Map(usable.map((agent) => [JSON.stringify(agent.command ?? agent.kind), agent])).values()];
}

async function tryAgent(
  agent: AgentSettings,
  context: Context,
  sandbox: Sandbox,
  { directory, state }: { directory: string; state: string },
): Promise<Diagnosis[]> {
  const command = agent.command ?? [agent.kind];
  const { prefixes, login = "" } = AGENTS[agent.kind] ?? {};
  // A run makes folders in the user's login, which `doctor` must not.
  const folder = join(state, `login-${agent.kind}`);
  await mkdir(folder, { recursive: true });
  const outcome = await runConfined(sandbox, {
    argv: [...command, "--version"],
    env: { ...environmentOf(context, agent.env, prefixes), [login]: folder },
    login: { writable: [folder], readOnly: [] },
    ...{ directory, writable: false },
  });
  const failure = failureOf(outcome);
  if (!failure) return [];
  // The arguments may hold a key, so they are not shown.
  const detail = `In the sandbox, \`${command[0]} --version\` ${failure}.`;
  const fix = "If it works outside, list the files that it lacks in workspace.allow_paths, and variables in its `env`.";
  // A wrapper may not take the flag, and `npx` may only be slow. A program that is not found there can never run.
  const { ending } = outcome;
  const isMissing = ending.kind === "unstartable" || (ending.kind === "exited" && [126, 127].includes(ending.code));
  return [{ level: isMissing ? "problem" : "warning", subject, detail, fix }];
}

async function runConfined(sandbox: Sandbox, confinement: Confinement): Promise<Outcome> {
  const confined = await sandbox.confine(confinement);
  return runProbe(confined, confinement.directory).finally(confined.release);
}

function environmentOf(
  { env, settings }: Context,
  names: readonly string[] = [],
  prefixes?: readonly string[],
): Environment {
  return buildEnvironment(sharableVariables(env, settings), { prefixes, names: [...names, ...settings.workspace.env] });
}

function inNode(code: string): string {
  const fail = "const fail = (error) => { console.log(error.message); process.exit(1) };";
  return `NODE_OPTIONS= NODE_USE_ENV_PROXY= "$2" -e ${commandLine([`${fail} ${code}`])}`;
}
