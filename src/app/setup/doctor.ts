import { resolve } from "node:path";
import { readDotenv } from "../../config/dotenv.ts";
import { loadSettings } from "../../config/load.ts";
import { unprefixedWarnings } from "../../config/python-dotenv.ts";
import { SettingsError, unusableSettings } from "../../config/source.ts";
import { messageOf, UsageError } from "../../domain/errors.ts";
import { repositoriesOf, type Settings } from "../../domain/settings.ts";
import { assertUsable, currentBranch, findCheckout, originOf } from "../../git/checkout.ts";
import { assertGitVersion } from "../../git/git.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { systemClock } from "../wiring/clock.ts";
import { connectRemote, withOwnToken } from "../wiring/forges.ts";
import { homeOf } from "../wiring/home.ts";
import type { InstallationOptions } from "../wiring/installation.ts";
import { checkWorkflow } from "./actions.ts";
import { parseOrigin } from "./detect-forge.ts";
import { checkAgents } from "./doctor-agents.ts";
import { checkBranchNames } from "./doctor-branches.ts";
import { checkCommands, checkCopiedFiles } from "./doctor-commands.ts";
import { checkHooks, checkSigningKey, checkSignOff } from "./doctor-commits.ts";
import { diagnoseContents } from "./doctor-contents.ts";
import type { Context } from "./doctor-context.ts";
import { checkDatabase } from "./doctor-database.ts";
import { checkMcpServers } from "./doctor-mcp.ts";
import { checkSandbox } from "./doctor-sandbox.ts";
import { lazyTrial } from "./doctor-trial.ts";
import { NO_FILES, type ProjectFiles, readProjectFiles } from "./project-files.ts";

export interface DoctorReport {
  /** `unusable` is a wrong folder or wrong settings, which leave nothing else to check. */
  verdict: "ready" | "problems" | "unusable";
  findings: readonly Diagnosis[];
}

type Check = (context: Context) => readonly Diagnosis[] | Promise<readonly Diagnosis[]>;

/** In the order shown. A check that throws is a problem under its subject, and the rest still run. */
const CHECKS: readonly (readonly [subject: string, check: Check])[] = [
  ["git", checkGit],
  ["repository", checkRepository],
  ["forge", checkForge],
  ["GitHub Actions", checkWorkflow],
  ["branches", checkBranchNames],
  ["repository", checkContents],
  ["agent", checkAgents],
  ["mcp_servers", checkMcpServers],
  ["sandbox", checkSandbox],
  ["hooks", checkHooks],
  ["git.sign_off", checkSignOff],
  ["git.signing_key", checkSigningKey],
  ["workspace.copy_files", checkCopiedFiles],
  ["check_command", checkCommands],
];

/** Waiting out a rate limit would look like a hang. */
const FORGE_TIMEOUT_MS = 30_000;

interface DoctorOptions extends InstallationOptions {
  /** Also run the commands and the agents, until this signal stops them. */
  deep?: AbortSignal;
}

/** Leaves nothing, locally or on the forge. So it doesn't open the project, which would create the state folder. */
export async function doctor({
  cwd,
  env: given,
  configFile,
  encoding,
  repo,
  log,
  deep,
}: DoctorOptions): Promise<DoctorReport> {
  let subject = "repository";
  let unprefixed: string[] = [];
  try {
    const checkout = await findCheckout(cwd);
    const { root } = checkout;
    subject = "settings";
    unprefixed = unprefixedWarnings(await readDotenv(root, { fallback: encoding, warn: () => {} }));
    const { settings, warnings, env } = await loadSettings({ root, cwd, configFile, encoding, env: given });
    const findings: Diagnosis[] = [
      { level: "ok", subject, detail: "The settings are valid." },
      ...[...warnings, ...unprefixed].map(settingsWarning),
    ];
    if (settings.database_url === undefined) {
      findings.push(...(await checkDatabase(homeOf(checkout, env)).catch((error) => [problemOf("database", error)])));
    }
    for (const { name, settings: own } of selectRepositories(repositoriesOf(settings), repo)) {
      const place = { ...(await checkoutOf(root, own, name)), settings: own, env: withOwnToken(env, own), log };
      const { trial, remove } = lazyTrial(place, homeOf(checkout, env));
      const found = await checkAll({ ...place, trial }, deep).finally(remove);
      findings.push(
        ...found.map((finding) => (name ? { ...finding, subject: `${name} ${finding.subject}` } : finding)),
      );
    }
    return { verdict: findings.some(({ level }) => level === "problem") ? "problems" : "ready", findings };
  } catch (error) {
    if (error instanceof SettingsError) {
      const { problems, warnings } = error.diagnostics;
      const problem = problemOf(subject, unusableSettings(problems));
      return { verdict: "unusable", findings: [problem, ...[...warnings, ...unprefixed].map(settingsWarning)] };
    }
    return { verdict: error instanceof UsageError ? "unusable" : "problems", findings: [problemOf(subject, error)] };
  }
}

/** A single local forge's name is stored in the state, which isn't opened here, so any name matches it. */
function selectRepositories(
  all: ReturnType<typeof repositoriesOf>,
  repo: string | undefined,
): ReturnType<typeof repositoriesOf> {
  if (repo === undefined) return all;
  const found = all.filter(
    ({ name, settings }) => (name ?? settings.forge.repo ?? repo).toLowerCase() === repo.toLowerCase(),
  );
  if (found.length === 0) throw new UsageError(`There is no repository named "${repo}" in the settings.`);
  return found;
}

async function checkoutOf(
  settingsRoot: string,
  { forge }: Settings,
  name: string | undefined,
): Promise<Pick<Context, "root" | "hasCheckout" | "files">> {
  const root = resolve(settingsRoot, forge.path ?? "");
  const hasCheckout =
    forge.kind === "local" ||
    name === undefined ||
    parseOrigin((await originOf(root)) ?? "")?.repo.toLowerCase() === forge.repo?.toLowerCase();
  let listed: Promise<ProjectFiles> | undefined;
  const files = async (): Promise<ProjectFiles> => {
    if (!hasCheckout) return NO_FILES;
    listed ??= readProjectFiles(root);
    return listed;
  };
  return { root, hasCheckout, files };
}

async function checkAll(context: Context, deep: AbortSignal | undefined): Promise<Diagnosis[]> {
  const found = await runChecks(context);
  return deep ? [...found, ...(await checkDeeply(context, found, deep))] : found;
}

async function runChecks(context: Context): Promise<Diagnosis[]> {
  const results = CHECKS.map(async ([subject, check]) => {
    try {
      return await check(context);
    } catch (error) {
      return [problemOf(subject, error)];
    }
  });
  return (await Promise.all(results)).flat();
}

async function checkDeeply(context: Context, found: readonly Diagnosis[], signal: AbortSignal): Promise<Diagnosis[]> {
  const subject = "workspace";
  if (found.some(({ level }) => level === "problem")) {
    return [{ level: "warning", subject, detail: "Nothing was run.", fix: "Correct the problems above first." }];
  }
  const { tryWorkspace } = await import("./doctor-deep.ts");
  return tryWorkspace(context, signal).catch((error: unknown) => [problemOf(subject, error)]);
}

/** Our error messages already say what to do, so the fix is generic. */
function problemOf(subject: string, error: unknown): Diagnosis {
  return {
    level: "problem",
    subject,
    detail: messageOf(error),
    fix: "Correct this, then run `hydraflow doctor` again.",
  };
}

function settingsWarning(detail: string): Diagnosis {
  return { level: "warning", subject: "settings", detail, fix: "Correct or remove it." };
}

async function checkGit(): Promise<Diagnosis[]> {
  await assertGitVersion();
  return [{ level: "ok", subject: "git", detail: "git is recent enough." }];
}

async function checkRepository({ root, settings }: Context): Promise<Diagnosis[]> {
  const subject = "repository";
  // A remote forge's code is fetched from the forge, so the state of the checkout does not matter.
  if (settings.forge.kind !== "local") return [{ level: "ok", subject, detail: `${root} is a git checkout.` }];
  const base = settings.base_branch ?? (await currentBranch(root));
  if (base === undefined) {
    const fix = "Check out the branch to merge into, or set base_branch.";
    return [{ level: "problem", subject, detail: "No branch is checked out.", fix }];
  }
  await assertUsable(root, base);
  return [{ level: "ok", subject, detail: `${root} can be worked on, at ${base}.` }];
}

async function checkContents({ root, hasCheckout, settings, env, log }: Context): Promise<Diagnosis[]> {
  if (!hasCheckout) return [];
  const signal = AbortSignal.timeout(FORGE_TIMEOUT_MS);
  const server = (await connectRemote({ settings, env, log, clock: systemClock, signal }))?.server;
  return diagnoseContents({ root, base: settings.base_branch, server, env });
}

async function checkForge({ root, settings, env, log }: Context): Promise<readonly Diagnosis[]> {
  const signal = AbortSignal.timeout(FORGE_TIMEOUT_MS);
  const server = (await connectRemote({ settings, env, log, clock: systemClock, signal }))?.server;
  if (server) return server.diagnose(settings.base_branch, settings);

  const origin = parseOrigin((await originOf(root)) ?? "");
  if (origin?.host !== "github.com") return [{ level: "ok", subject: "forge", detail: "Issues are kept locally." }];
  const detail = "Issues are kept locally, though `origin` is on GitHub.";
  const fix = `To work on GitHub's issues, set \`forge: { kind: github, repo: ${origin.repo} }\`.`;
  return [{ level: "warning", subject: "forge", detail, fix }];
}
