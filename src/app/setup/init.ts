import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { stringify } from "yaml";
import { loadSettings } from "../../config/load.ts";
import { assertNoStraySettings } from "../../config/stray-settings.ts";
import { messageOf, UserError } from "../../domain/errors.ts";
import { type ForgeSettings, type Settings, settingsSchema } from "../../domain/settings.ts";
import { USUAL_BATCH } from "../../domain/train/line.ts";
import { currentBranch, findCheckout, originOf } from "../../git/checkout.ts";
import { gitLine } from "../../git/git.ts";
import { findProgram } from "../../process/paths.ts";
import type { InstallationOptions } from "../wiring/installation.ts";
import { assertFitForActions, type Workflow, writeWorkflow } from "./actions.ts";
import { type Commands, detectCommands } from "./detect-commands.ts";
import { detectForge, parseOrigin } from "./detect-forge.ts";
import { detectHooks, type Hooks } from "./detect-hooks.ts";
import { detectHosts } from "./detect-hosts.ts";
import { detectSignOff } from "./detect-sign-off.ts";
import { missingPrograms } from "./missing-programs.ts";
import { readProjectFiles } from "./project-files.ts";

export interface Detected extends Commands {
  forge: ForgeSettings;
  /** The host of `origin`, where it has one. */
  host: string | undefined;
  base: string | undefined;
  hasClaude: boolean;
  /** Programs that the commands need and this machine lacks. */
  missing: readonly string[];
  hooks: readonly Hooks[];
  /** Why commits are to be signed off, if they are. */
  signOff: string | undefined;
  /** What `network.allow` would need for the package managers in use. */
  hosts: readonly string[];
}

export interface Choices extends Pick<Settings, "merge" | "max_daily_cost_usd"> {
  /** Whether `network.allow` is set. Otherwise it is written as a comment, since it needs a working sandbox. */
  limitNetwork?: boolean;
}

interface InitOptions extends Pick<InstallationOptions, "cwd" | "env" | "configFile" | "encoding"> {
  /** Also write a workflow for GitHub Actions. */
  actions?: boolean;
  /** Gives undefined to leave without writing. */
  choose(detected: Detected, suggested: Choices): Promise<Choices | undefined>;
}

type InitResult =
  | { kind: "exists" | "cancelled"; file: string }
  | { kind: "written"; file: string; detected: Detected; choices: Choices };

/** Writes a first settings file from what the checkout shows, and a workflow if asked. It replaces neither. */
export async function init(options: InitOptions): Promise<InitResult & { workflow?: Workflow }> {
  const { cwd, configFile, encoding, actions } = options;
  const { root } = await findCheckout(cwd);
  const file = configFile === undefined ? join(root, "hydraflow.yaml") : resolve(cwd, configFile);
  const result = await writeSettings(root, file, options);
  if (!actions || result.kind === "cancelled") return result;
  // The job will not have this shell's variables.
  const { settings } = await loadSettings({ root, configFile: file, encoding, env: {} });
  assertFitForActions(root, file, settings);
  return { ...result, workflow: await writeWorkflow(root, file, settings, options.env) };
}

async function writeSettings(root: string, file: string, options: InitOptions): Promise<InitResult> {
  const { cwd, env, configFile, actions, choose } = options;
  if (configFile === undefined) assertNoStraySettings(root, cwd);
  if (existsSync(file)) return { kind: "exists", file };
  // This refuses a misnamed file, such as hydraflow.yml, whose settings ours would hide.
  if (configFile === undefined) await loadSettings({ root, env });

  const origin = parseOrigin((await originOf(root)) ?? "");
  const forge = await detectForge(origin, env);
  if (actions) assertFitForActions(root, file, { forge });
  const local = forge.kind === "local";
  const files = await readProjectFiles(root);
  const found = detectCommands(files);
  const commands = { setup_command: found.setup, check_command: found.check };
  const missing = await missingPrograms({ commands, copies: [], root, files, env });
  const detected: Detected = {
    forge,
    host: origin?.host,
    base: local ? await currentBranch(root) : await defaultBranchOfOrigin(root),
    hasClaude: findProgram("claude", root, env) !== undefined,
    ...found,
    missing: missing.filter(({ certain }) => certain).map(({ program }) => program),
    hooks: await detectHooks(root, files),
    signOff: await detectSignOff(root, files),
    hosts: detectHosts(files),
  };
  const { max_daily_cost_usd } = settingsSchema.parse({});
  const choices = await choose(detected, { merge: local ? "auto" : "manual", max_daily_cost_usd });
  if (!choices) return { kind: "cancelled", file };

  try {
    await writeFile(file, settingsText(detected, choices), { flag: "wx" });
  } catch (error) {
    if (existsSync(file) && error instanceof Error && "code" in error && error.code === "EEXIST") {
      return { kind: "exists", file };
    }
    throw new UserError(`Could not write ${file} (${messageOf(error)}). Check that its folder exists and is writable.`);
  }
  return { kind: "written", file, detected, choices };
}

/** Not the branch that is checked out, which may be anyone's work in progress. */
async function defaultBranchOfOrigin(root: string): Promise<string | undefined> {
  const target = await gitLine(["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"], { cwd: root, accept: [1] });
  return /^refs\/remotes\/origin\/(.+)$/.exec(target)?.[1];
}

function settingsText({ forge, base, setup, check, test, signOff, hosts }: Detected, choices: Choices): string {
  const entry = (key: keyof Settings, comment: string, value: unknown, example = ""): string =>
    `# ${comment}\n${value === undefined ? `# ${key}: ${example}\n` : stringify({ [key]: value }, { lineWidth: 0 })}`;
  const network = stringify({ network: { allow: hosts } });
  return [
    entry("forge", "Where issues and pull requests live. Tokens go in the environment, never here.", forge),
    entry("base_branch", "The branch to merge into.", base, "main"),
    entry("agent", "The coding agent.", { kind: "claude" }),
    entry("setup_command", "Makes a fresh workspace ready to build.", setup, "make setup"),
    entry("check_command", "Every change must pass this.", check, "make test"),
    entry("test_command", "Runs some test files, to prove a change quickly.", test, "pytest {files}"),
    ...(signOff ? [entry("git", "The repository wants Signed-off-by on every commit.", { sign_off: true })] : []),
    entry(
      "merge",
      "manual waits for your /approve; auto does not; proven does unless tests prove the change.",
      choices.merge,
    ),
    entry(
      "merge_batch",
      "Ready changes that share one check before they merge. With 1, each is checked with the base by itself.",
      USUAL_BATCH,
    ),
    entry("max_daily_cost_usd", "No agent run starts once a day has cost this much.", choices.max_daily_cost_usd),
    "# All that agents and commands may reach, beside an agent's own provider. It needs the sandbox. Unset, the network is open.\n" +
      (choices.limitNetwork ? network : network.replace(/^(?=.)/gm, "# ")),
  ].join("\n");
}
