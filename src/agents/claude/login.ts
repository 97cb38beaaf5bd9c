import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Environment } from "../../process/environment.ts";
import type { Login } from "../../sandbox/sandbox.ts";

/**
 * Read-only, because the user's own sessions load or run them. `projects` holds memories, and `local` a copy of the
 * program.
 */
const PROTECTED_ENTRIES = [
  ...["settings.json", "settings.local.json", "CLAUDE.md", "rules", "output-styles"],
  ...["hooks", "commands", "agents", "skills", "plugins", "projects", "local"],
];

export function claudeLogin(env: Environment): Login {
  const home = env.HOME || homedir();
  const folder = resolve(env.CLAUDE_CONFIG_DIR || join(home, ".claude"));
  // This file can name MCP servers, which are commands. Tokens are renewed in the folder, so it need not be written.
  const state = join(env.CLAUDE_CONFIG_DIR ? folder : home, ".claude.json");
  return { writable: [folder], readOnly: [state, ...PROTECTED_ENTRIES.map((name) => join(folder, name))] };
}
