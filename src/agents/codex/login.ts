import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Environment } from "../../process/environment.ts";
import { userHome } from "../../process/paths.ts";
import type { Login } from "../../sandbox/sandbox.ts";

/** Read-only, because the user's own sessions load or run them. */
const PROTECTED_ENTRIES = [
  ...["config.toml", ".env", "hooks.json", "hooks", "AGENTS.md", "AGENTS.override.md"],
  ...["rules", "prompts", "agents", "skills", "plugins", "memories", "packages", "shell_snapshots"],
];

export function codexHome(env: Environment): string {
  return resolve(env.CODEX_HOME || join(userHome(env), ".codex"));
}

export async function codexLogin(env: Environment): Promise<Login> {
  const folder = codexHome(env);
  const names = await readdir(folder).catch(() => []);
  const profiles = names.filter((name) => name.endsWith(".config.toml"));
  return { writable: [folder], readOnly: [...PROTECTED_ENTRIES, ...profiles].map((name) => join(folder, name)) };
}
