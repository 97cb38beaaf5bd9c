import { mkdir } from "node:fs/promises";
import { type Account, claudeFolder, HELPER_STEP, helperScripts } from "../../agents/claude/account.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { failureOf, runProbe } from "../../sandbox/machine.ts";
import type { Trial } from "./doctor-trial.ts";

/** The helper's command and output may hold the key, so neither is put among the arguments or shown. */
const SCRIPT = 'key=$(eval "$KEY_HELPER") && [ -n "$key" ]';

/** Runs Claude Code's `apiKeyHelper` in a run's sandbox, which may hide what it reads. Undefined if it works. */
export async function tryKeyHelper(
  account: Account,
  { sandbox, workspaces: directory }: Trial,
): Promise<Omit<Diagnosis, "subject"> | undefined> {
  if (sandbox.kind === "none") return undefined;
  await mkdir(directory, { recursive: true });
  const confined = await sandbox.confine({
    argv: ["sh", "-c", SCRIPT],
    env: { ...account.env, KEY_HELPER: account.settings.apiKeyHelper },
    login: { writable: [], readOnly: [claudeFolder(account.env), ...helperScripts(account)] },
    directory,
    writable: false,
  });
  const { ending } = await runProbe(confined, directory).finally(confined.release);
  const failure = failureOf({ ending, lines: [] });
  if (!failure) return undefined;
  const detail = `In the sandbox, the apiKeyHelper of ${account.settingsFile} gave no key: it ${failure}.`;
  return { level: "problem", detail, fix: HELPER_STEP };
}
