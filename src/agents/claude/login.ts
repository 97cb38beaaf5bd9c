import { join } from "node:path";
import { userHome } from "../../process/paths.ts";
import type { Login } from "../../sandbox/sandbox.ts";
import { type Account, claudeFolder, helperScripts } from "./account.ts";

/**
 * Read-only, because the user's own sessions load or run them. `projects` holds memories, and `local` a copy of the
 * program.
 */
const PROTECTED_ENTRIES = [
  ...["settings.json", "settings.local.json", "CLAUDE.md", "rules", "output-styles"],
  ...["hooks", "commands", "agents", "skills", "plugins", "projects", "local"],
];

export function claudeLogin(account: Account): Login {
  const { env, credentials } = account;
  const folder = claudeFolder(env);
  // This file can name MCP servers, which are commands. Tokens are renewed in the folder, so it need not be written.
  const state = join(env.CLAUDE_CONFIG_DIR ? folder : userHome(env), ".claude.json");
  return {
    writable: [folder, ...(credentials.writable ?? [])],
    readOnly: [state, ...PROTECTED_ENTRIES.map((name) => join(folder, name)), ...helperScripts(account)],
  };
}
