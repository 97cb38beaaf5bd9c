import { existsSync } from "node:fs";
import { relative } from "node:path";
import { traceCommand } from "../../domain/commands/trace-command.ts";
import { oneLine } from "../../domain/text/format.ts";
import { signingKeyPath } from "../../git/commit.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import type { Environment } from "../../process/environment.ts";
import { findOnPath } from "../../process/paths.ts";
import { describeEnding, runProcess } from "../../process/run.ts";
import { describeHooks, detectHooks } from "./detect-hooks.ts";
import { detectSignOff } from "./detect-sign-off.ts";
import type { Context } from "./doctor-context.ts";

const SIGNING_TIMEOUT_MS = 10_000;

export async function checkHooks(context: Context): Promise<Diagnosis[]> {
  if (!context.hasCheckout) return [];
  const files = await context.files();
  const check = traceCommand(context.settings.check_command ?? "", files).map(({ words }) => words.join(" "));
  const skipped = (await detectHooks(context.root, files)).filter(
    ({ marker }) => !check.some((line) => line.includes(marker)),
  );
  return skipped.length > 0 ? [{ level: "warning", subject: "hooks", ...describeHooks(skipped) }] : [];
}

export async function checkSignOff(context: Context): Promise<Diagnosis[]> {
  if (context.settings.git.sign_off || !context.hasCheckout) return [];
  const why = await detectSignOff(context.root, await context.files());
  if (why === undefined) return [];
  const fix = "Set git.sign_off to true, which adds `Signed-off-by` to every commit.";
  return [{ level: "warning", subject: "git.sign_off", detail: `It is not set, and ${why}.`, fix }];
}

export async function checkSigningKey(context: Context): Promise<Diagnosis[]> {
  const { root, settings, env } = context;
  const key = signingKeyPath(root, settings, env);
  if (key === undefined) return [];
  const subject = "git.signing_key";
  const problem = (detail: string, fix: string): Diagnosis[] => [{ level: "problem", subject, detail, fix }];
  if (!existsSync(key)) {
    return problem(`${key} does not exist.`, "Correct git.signing_key, or make a key with `ssh-keygen -t ed25519`.");
  }
  if ((await context.files()).isTracked(relative(root, key)) && !key.endsWith(".pub")) {
    return problem(`${key} is committed, so every agent can read it.`, "Use a new key, kept outside the repository.");
  }
  const program = findOnPath("ssh-keygen", env.PATH);
  if (!program) return problem("Signing needs ssh-keygen, which is not installed.", "Install the OpenSSH client.");
  const failure = await trySigning(program, key, env);
  if (failure !== undefined) {
    const fix = "Give git.signing_key a private SSH key that has no passphrase, with mode 600.";
    return problem(`${key} cannot sign with nobody at the terminal: ${failure}`, fix);
  }
  const { absence } = await context.trial();
  if (!absence) return [{ level: "ok", subject, detail: `${key} can sign.` }];
  const detail = `${key} can sign, but agents and commands can read it, since there is no sandbox.`;
  return [{ level: "warning", subject, detail, fix: absence.fix }];
}

/** Why it failed, if it did. The process has no terminal, so a passphrase is not asked for. */
async function trySigning(program: string, key: string, env: Environment): Promise<string | undefined> {
  const stderr: string[] = [];
  const ending = await runProcess({
    argv: [program, "-Y", "sign", "-n", "git", "-f", key],
    directory: "/",
    env: { HOME: env.HOME, SSH_AUTH_SOCK: env.SSH_AUTH_SOCK, SSH_ASKPASS_REQUIRE: "never" },
    input: "",
    signal: new AbortController().signal,
    timeoutMs: SIGNING_TIMEOUT_MS,
    onLine: (stream, line) => {
      if (stream === "stderr") stderr.push(line);
    },
  });
  if (ending.kind === "exited" && ending.code === 0) return undefined;
  return oneLine(stderr.at(-1) ?? `ssh-keygen ${describeEnding(ending)}`, 300);
}
