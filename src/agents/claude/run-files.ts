import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { commandLine } from "../../domain/text/shell.ts";
import { type Account, signInVariables } from "./account.ts";
import { textOf } from "./clouds/cloud.ts";

export interface RunFiles {
  /** For CLAUDE_ENV_FILE, which Claude Code runs before each command. */
  shell: string;
  /** For `--settings`. A key helper's command may hold a secret, so it is not put on the command line. */
  settings?: string;
}

/**
 * Writes one run's files, and removes them afterwards. `shared` names the variables that commands keep.
 * CLAUDE_CODE_SUBPROCESS_ENV_SCRUB is no substitute: it needs a bubblewrap of its own, and resets the permission mode.
 */
export async function withRunFiles<T>(
  account: Account,
  shared: readonly string[],
  use: (files: RunFiles) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "hydraflow-claude-"));
  try {
    const hidden = signInVariables(account).filter((name) => /^\w+$/.test(name) && !shared.includes(name));
    const shell = join(folder, "environment.sh");
    const unset = commandLine(["unset", "CLAUDE_ENV_FILE", ...hidden]);
    await writeFile(shell, `${unset}\n${textOf(account.env.CLAUDE_ENV_FILE)}`);
    if (!Object.values(account.settings).some(Boolean)) return await use({ shell });
    const settings = join(folder, "settings.json");
    await writeFile(settings, JSON.stringify(account.settings));
    return await use({ shell, settings });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
