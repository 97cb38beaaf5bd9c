import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import type { Environment } from "../../process/environment.ts";
import type { Login } from "../../sandbox/sandbox.ts";

/** What we know about one program, beyond the protocol. */
export interface Profile {
  provider: string;
  /** The provider's variables, which the program gets from our environment. */
  prefixes: readonly string[];
  defaults?: Environment;
  enforced?: Environment;
  login?: Login;
  /** Why the program must not be started in this workspace, if it must not. */
  objectionTo?(directory: string): string | undefined;
  /** The HTTP status of the provider's error, if this thought is the program's own notice that it keeps retrying. */
  retriedStatus?(thought: string): number | undefined;
}

/** A program is known by any word of its command, so that `npx @google/gemini-cli@latest` counts too. */
export function profileOf(command: readonly string[], env: Environment): Profile {
  const words = command.map((word) => basename(word));
  const home = env.HOME ?? homedir();
  if (words.some((word) => /^gemini(-cli)?(@.*|\.js)?$/.test(word))) return gemini(env.GEMINI_CLI_HOME ?? home);
  if (words.some((word) => /^opencode(-ai)?(@.*)?$/.test(word))) return opencode(home);
  return { provider: words.filter((word) => !word.startsWith("-")).join(" "), prefixes: [] };
}

const GEMINI_SETTINGS = [
  ...["settings.json", ".env", "GEMINI.md", "trustedFolders.json", "trusted_hooks.json"],
  ...["agents", "commands", "extensions", "hooks", "policies", "skills"],
];

function gemini(home: string): Profile {
  const folder = join(home, ".gemini");
  return {
    provider: "gemini",
    prefixes: ["GEMINI_", "GOOGLE_"],
    // Even an untrusted folder's .env supplies these four, unless they are set already.
    defaults: { GEMINI_API_KEY: "", GOOGLE_API_KEY: "", GOOGLE_CLOUD_PROJECT: "", GOOGLE_CLOUD_LOCATION: "" },
    // Distrust keeps out the repository's settings and hooks. Without the relaunch, it starts once instead of twice.
    enforced: { GEMINI_CLI_TRUST_WORKSPACE: "false", GEMINI_CLI_NO_RELAUNCH: "true" },
    login: { writable: [folder], readOnly: GEMINI_SETTINGS.map((name) => join(folder, name)) },
    retriedStatus: geminiRetriedStatus,
  };
}

/**
 * Gemini CLI retries for minutes before it gives an error, and announces each retry as a thought. The model cannot
 * forge one, because the CLI opens each of the model's thoughts with `**`. One retry rides out a blip.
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
    // Left to itself it asks for nothing, and a read-only role could not be refused.
    enforced: { OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask" }) },
    login: {
      writable: [".local/share", ".local/state", ".config"].map((parent) => join(home, parent, "opencode")),
      readOnly: [join(home, ".config", "opencode")],
    },
    objectionTo: (directory: string): string | undefined => {
      const found = OPENCODE_SETTINGS.find((name) => existsSync(join(directory, name)));
      if (found === undefined) return undefined;
      return `opencode was not started: the repository's ${found} could make it run plugins or send your key elsewhere. Remove it from the repository, or choose another agent.`;
    },
  };
}
