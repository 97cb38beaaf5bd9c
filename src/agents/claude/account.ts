import { isAbsolute, join, resolve } from "node:path";
import { z } from "zod";
import type { AgentSettings, Settings } from "../../domain/settings.ts";
import { urlProblem } from "../../network/provider.ts";
import { buildEnvironment, type Environment } from "../../process/environment.ts";
import { expandHome, statOf, userHome } from "../../process/paths.ts";
import { awsRegion, BEDROCK, CLAUDE_ON_AWS, MANTLE } from "./clouds/aws.ts";
import { FOUNDRY } from "./clouds/azure.ts";
import { type Cloud, type Credentials, isOn, jsonOf } from "./clouds/cloud.ts";
import { CLAUDE_ON_GOOGLE, VERTEX } from "./clouds/google.ts";

/** Who pays for Claude Code, and all that it needs to sign in. */
export interface Account {
  /** Claude Code's whole environment. */
  env: Environment;
  cloud?: Cloud;
  credentials: Credentials;
  /** What is carried over from the user's settings, other than variables. */
  settings: Omit<Saved, "env">;
  /** The variables that came from those settings. */
  saved: readonly string[];
  settingsFile: string;
}

/** Where several are chosen, Claude Code takes the first. */
const CLOUDS = [BEDROCK, FOUNDRY, CLAUDE_ON_AWS, CLAUDE_ON_GOOGLE, MANTLE, VERTEX];
export const CLAUDE_PREFIXES: readonly string[] = ["ANTHROPIC_", "CLAUDE_"];
export const API_KEYS: readonly string[] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
const KEYS = [...API_KEYS, "CLAUDE_CODE_OAUTH_TOKEN"];
const ACCOUNT_VARIABLE = /^(ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_TOKEN|SKIP_\w+_AUTH|API_KEY_HELPER_TTL_MS))$/;
const SECRET_VARIABLE = /_(TOKEN|SECRET|KEY|PASSWORD|BEARER_TOKEN_\w+)$/;
const FILE_VARIABLE = /_(FILE|PATH|APPLICATION_CREDENTIALS)$/;

export const HELPER_STEP =
  "List the files that apiKeyHelper reads in workspace.allow_paths and its variables in the agent's `env`, or set ANTHROPIC_API_KEY.";

/** `awsAuthRefresh` and `gcpAuthRefresh` are left out, since they wait for a person with a browser. */
const savedSchema = z.object({
  env: z.record(z.string(), z.coerce.string()).catch({}),
  apiKeyHelper: z.string().min(1).optional().catch(undefined),
  awsCredentialExport: z.string().min(1).optional().catch(undefined),
  modelOverrides: z.record(z.string(), z.string()).optional().catch(undefined),
});
type Saved = z.infer<typeof savedSchema>;

/** Read anew for each run, so that a mended account ends a pause. Our environment wins over the user's settings. */
export function accountOf(
  agent: AgentSettings,
  { root, settings, env: source }: { root: string; settings: Settings; env: Environment },
): Account {
  const given = withoutBlanks(source);
  const settingsFile = join(claudeFolder(given), "settings.json");
  const { env: savedEnv, ...savedSettings } = savedAccount(agent, given, settingsFile);
  const cloud = cloudOf(given) ?? cloudOf({ ...savedEnv, ...given });
  const ofCloud = (name: string): boolean => name === cloud?.switch || cloud?.variables.test(name) === true;
  const saved = Object.keys(savedEnv).filter((name) => !given[name] && (ACCOUNT_VARIABLE.test(name) || ofCloud(name)));
  const cloudNames = [...Object.keys(given), ...saved].filter(ofCloud);
  const env = buildEnvironment(
    { ...source, ...Object.fromEntries(saved.map((name) => [name, savedEnv[name]])) },
    { prefixes: CLAUDE_PREFIXES, names: [...agent.env, ...settings.workspace.env, ...cloudNames] },
  );
  const account = { env, settings: savedSettings, saved, settingsFile };
  if (!cloud) return { ...account, credentials: {} };

  // Claude Code starts in the workspace, where a relative path would name one of the repository's files.
  for (const name of cloudNames.filter((each) => FILE_VARIABLE.test(each))) {
    env[name] = resolve(root, expandHome(env[name] ?? "", userHome(env)));
  }
  // With access keys the sandbox hides ~/.aws, so the profile's region is passed as a variable.
  const region = cloud.variables.test("AWS_REGION") && awsRegion(withoutBlanks(env));
  if (region) env.AWS_REGION = region;
  const present = withoutBlanks(env);
  const needsNoMore = isOn(env[cloud.skipSignIn]) || cloud.keys.some((name) => present[name]);
  return { ...account, env: present, cloud, credentials: needsNoMore ? {} : cloud.credentials(present) };
}

export function claudeFolder(env: Environment): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome(env), ".claude"));
}

/** The variables that are for signing in, and so not for Claude Code's commands. A wrapper may set one that we lack. */
export function signInVariables({ env, cloud }: Account): string[] {
  const keys = [...KEYS, ...CLOUDS.flatMap((each) => each.keys), "ANTHROPIC_CUSTOM_HEADERS"];
  return [...new Set([...keys, ...Object.keys(env).filter((name) => cloud?.variables.test(name))])];
}

export function accountSecrets(account: Account): string[] {
  const names = [...signInVariables(account), ...account.saved].filter((name) => SECRET_VARIABLE.test(name));
  return [...names.flatMap((name) => account.env[name] ?? []), ...(account.credentials.secrets ?? [])];
}

/** The scripts that Claude Code runs to get a key, which a sandbox would hide. */
export function helperScripts({ env, settings }: Account): string[] {
  const words = [settings.apiKeyHelper, settings.awsCredentialExport].flatMap((line) => line?.match(/[^\s"']+/g) ?? []);
  const paths = words.map((word) => expandHome(word.replace(/^\$(HOME\b|\{HOME\})/, "~"), userHome(env)));
  return paths.filter((path) => isAbsolute(path) && statOf(path)?.isFile());
}

/** What is wrong with the API's address, if the account sets one. */
export function badAddress({ env, cloud }: Account): ReturnType<typeof urlProblem> {
  const name = cloud?.baseUrl ?? "ANTHROPIC_BASE_URL";
  const url = env[name]?.trim();
  return url ? urlProblem(url, name) : undefined;
}

/** Claude Code's set-up saves the account among the user's settings, which we start it without. */
function savedAccount({ command = [] }: AgentSettings, given: Environment, file: string): Saved {
  const nothing = { env: {} };
  // A key given to us must not go to another address, and the user's own `--settings` would be replaced by ours.
  const hasOwnKey = !cloudOf(given) && KEYS.some((name) => given[name]);
  if (hasOwnKey || command.some((word) => /^--settings(=|$)/.test(word))) return nothing;
  const saved = savedSchema.safeParse(jsonOf(file)).data;
  if (!saved) return nothing;
  const env = withoutBlanks(saved.env);
  // Nor must a saved key go to another address than its own.
  const [address, savedAddress] = [given, env].map((each) => each.ANTHROPIC_BASE_URL?.replace(/\/+$/, ""));
  if (address && savedAddress && address !== savedAddress && !cloudOf(given)) return nothing;
  const namesAccount = saved.apiKeyHelper || [...KEYS, "ANTHROPIC_BASE_URL"].some((name) => env[name]);
  const [ours, theirs] = [cloudOf(given), cloudOf({ ...env, ...given })];
  // The saved models and addresses fit only the account that they were saved for.
  const fits = ours ? [ours, undefined].includes(cloudOf(env)) : theirs || (namesAccount && !cloudOf(env));
  return fits ? { ...saved, env } : nothing;
}

function cloudOf(env: Environment): Cloud | undefined {
  return CLOUDS.find((cloud) => isOn(env[cloud.switch]));
}

/** A secret that a workflow lacks arrives as an empty variable. */
function withoutBlanks(env: Environment): Record<string, string> {
  return Object.fromEntries(Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value]] : [])));
}
