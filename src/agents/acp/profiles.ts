import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { RunResult } from "../../domain/journal/values.ts";
import { addressOfUrl, formatAddress } from "../../domain/network.ts";
import { checkedUrl, type Provider, redirectBy } from "../../network/provider.ts";
import type { Environment } from "../../process/environment.ts";
import { userHome } from "../../process/paths.ts";
import type { Login } from "../../sandbox/sandbox.ts";
import type { Run } from "../adapter.ts";
import { lasting } from "../outage.ts";
import { attachmentFolders } from "../program.ts";

/** What we know about one program, beyond the protocol. */
export interface Profile {
  provider: string;
  /** Prefixes of the environment variables that are passed on to the program. */
  prefixes: readonly string[];
  defaults?: Environment;
  enforced?(run: Run): Environment;
  /** Added to its command. */
  args?(run: Run): string[];
  login?: Login;
  /** Absent where the model's address is not known, and the user must list it in `network.allow`. */
  network?(env: Environment): Provider;
  /** The run's result, if the program must not be started in this workspace. */
  refusal?(run: Run): RunResult | undefined;
  /** The provider's HTTP status, if this thought chunk is the program's own retry notice. */
  retriedStatus?(thought: string): number | undefined;
}

/** Matches any word of the command, so that `npx @google/gemini-cli@latest` is recognised too. */
export function profileOf(command: readonly string[], env: Environment): Profile {
  const words = command.map((word) => basename(word));
  if (words.some((word) => /^gemini(-cli)?(@.*|\.js)?$/.test(word))) return gemini(geminiFolder(env));
  if (words.some((word) => /^opencode(-ai)?(@.*)?$/.test(word))) return opencode(userHome(env));
  return { provider: words.filter((word) => !word.startsWith("-")).join(" "), prefixes: [] };
}

const GEMINI_SETTINGS = [
  ...["settings.json", ".env", "GEMINI.md", "trustedFolders.json", "trusted_hooks.json"],
  ...["agents", "commands", "extensions", "hooks", "policies", "skills"],
];

/** Why Gemini CLI cannot be told to trust a workspace, if its top folder has what the CLI would load settings from. */
export function geminiSettingsIn(has: (name: string) => boolean): { detail: string; fix: string } | undefined {
  const found = [".gemini", ".env"].find(has);
  if (found === undefined) return undefined;
  return {
    detail: `Gemini CLI takes MCP servers only in a folder that it trusts, where ${found} could make it run code or send your key elsewhere.`,
    fix: `Remove ${found} from the repository, or give Gemini CLI's roles no MCP server.`,
  };
}

export function geminiFolder(env: Environment): string {
  return join(env.GEMINI_CLI_HOME || userHome(env), ".gemini");
}

function gemini(folder: string): Profile {
  return {
    provider: "gemini",
    prefixes: ["GEMINI_", "GOOGLE_"],
    // Even an untrusted folder's .env supplies these four, unless they are set already.
    defaults: { GEMINI_API_KEY: "", GOOGLE_API_KEY: "", GOOGLE_CLOUD_PROJECT: "", GOOGLE_CLOUD_LOCATION: "" },
    // An untrusted workspace's settings and hooks aren't loaded, but nor is any MCP server.
    enforced: ({ servers }: Run): Environment => ({
      GEMINI_CLI_TRUST_WORKSPACE: String(servers.length > 0),
      // Saves a second start-up.
      GEMINI_CLI_NO_RELAUNCH: "true",
    }),
    args: (run: Run): string[] => [
      ...attachmentFolders(run).map((folder) => `--include-directories=${folder}`),
      ...run.servers.map(({ name }) => `--allowed-mcp-server-names=${name}`),
    ],
    refusal: ({ directory, servers }: Run): RunResult | undefined => {
      const found = servers.length > 0 ? geminiSettingsIn((name) => existsSync(join(directory, name))) : undefined;
      return found && lasting(found.fix, found.detail);
    },
    login: { writable: [folder], readOnly: GEMINI_SETTINGS.map((name) => join(folder, name)) },
    network: geminiProvider,
    retriedStatus: geminiRetriedStatus,
  };
}

function geminiProvider(env: Environment): Provider {
  const onVertex = env.GOOGLE_GENAI_USE_VERTEXAI === "true";
  const key = onVertex ? "GOOGLE_API_KEY" : "GEMINI_API_KEY";
  const unusedKeys = [onVertex ? "GEMINI_API_KEY" : "GOOGLE_API_KEY"];
  const variable = onVertex ? "GOOGLE_VERTEX_BASE_URL" : "GOOGLE_GEMINI_BASE_URL";
  const region = env[key] ? undefined : env.GOOGLE_CLOUD_LOCATION;
  const vertex = region && region !== "global" ? `${region}-aiplatform` : "aiplatform";
  const direct = env[key] ? "generativelanguage" : "cloudcode-pa";
  const url = checkedUrl(env[variable] || `https://${onVertex ? vertex : direct}.googleapis.com`, variable);
  if (env[key]) return { hosts: [], unusedKeys, relay: { url, variables: [key], redirect: redirectBy(variable) } };
  return { hosts: [formatAddress(addressOfUrl(url)), "oauth2.googleapis.com"], unusedKeys };
}

/**
 * Gemini CLI retries for minutes before it fails, and reports each retry as a thought. The model cannot fake one,
 * because the CLI prefixes the model's thoughts with `**`. The first retry is allowed, for brief errors.
 */
function geminiRetriedStatus(thought: string): number | undefined {
  const attempt = /^\[Retry (\d+)\/\d+\] /.exec(thought)?.[1];
  if (attempt === undefined || Number(attempt) < 2) return undefined;
  const status = /"code": ?(\d{3})\b/.exec(thought)?.[1];
  if (status !== undefined) return Number(status);
  return /quota|rate.limit/i.test(thought) ? 429 : 503;
}

const OPENCODE_SETTINGS = [".opencode", "opencode.json", "opencode.jsonc"];

function opencode(home: string): Profile {
  return {
    provider: "opencode",
    prefixes: ["OPENCODE_"],
    // By default opencode never asks for permission, so we couldn't deny a read-only role's edits.
    enforced: (): Environment => ({ OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask" }) }),
    login: {
      writable: [".local/share", ".local/state", ".config"].map((parent) => join(home, parent, "opencode")),
      readOnly: [join(home, ".config", "opencode")],
    },
    refusal: ({ directory }: Run): RunResult | undefined => {
      const found = OPENCODE_SETTINGS.find((name) => existsSync(join(directory, name)));
      if (found === undefined) return undefined;
      const reason = `opencode was not started: the repository's ${found} could make it run plugins or send your key elsewhere. Remove it from the repository, or choose another agent.`;
      return { kind: "failed", reason };
    },
  };
}
