import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { traceCommand } from "../../domain/commands/trace-command.ts";
import { testPathMatcher } from "../../domain/proof/test-paths.ts";
import type { Diagnosis } from "../../ports/forge-server.ts";
import { FLAW_TEXT, flawsOf } from "./command-flaws.ts";
import type { Context } from "./doctor-context.ts";
import { COMMAND_NAMES, type MissingProgram, missingPrograms } from "./missing-programs.ts";
import type { ProjectFiles } from "./project-files.ts";

/** Checks the repository's commands without running them. */
export async function checkCommands(context: Context): Promise<Diagnosis[]> {
  const { root, settings, env } = context;
  const files = await context.files();
  const missing = await missingPrograms({
    commands: settings,
    copies: settings.workspace.copy_files,
    root,
    files,
    env,
  });
  const flaws = COMMAND_NAMES.flatMap((subject) =>
    flawsOf(traceCommand(settings[subject] ?? "", files))
      .filter(({ kind }) => kind === "watches" || kind === "fails")
      .slice(0, 1)
      .map(
        ({ kind, command }): Diagnosis => ({
          level: "warning",
          subject,
          detail: `It cannot pass, as \`${command}\` ${FLAW_TEXT[kind]}.`,
          fix: "Use a command that does its work once and exits, such as a test:ci script.",
        }),
      ),
  );
  return [
    checkIsSet(context),
    ...checkProof(context, files),
    ...missing
      .filter(({ program }) => context.hasCheckout || !/^[^/].*\//.test(program))
      .map((each) => describeMissing(each, context)),
    ...flaws,
  ];
}

function checkIsSet({ settings }: Context): Diagnosis {
  const subject = "check_command";
  if (settings.check_command) return { level: "ok", subject, detail: `Changes must pass: ${settings.check_command}` };
  const guards = settings.forge.kind === "local" ? "review" : "review and the forge's own checks";
  const detail = `It is not set, so only ${guards} can stop a broken change.`;
  return { level: "warning", subject, detail, fix: "Set check_command to the command that runs your tests." };
}

function checkProof({ settings, hasCheckout }: Context, files: ProjectFiles): Diagnosis[] {
  const proven = [
    ...(settings.merge === "proven" ? ["merge"] : []),
    ...Object.entries(settings.by_label).flatMap(([label, { merge }]) =>
      merge === "proven" ? `by_label.${label}.merge` : [],
    ),
  ];
  if (proven.length > 0 && (settings.proof === "off" || !(settings.check_command ?? settings.test_command))) {
    const fix = settings.proof === "off" ? "Set `proof: enforce`." : "Set check_command.";
    const detail = "It is `proven`, but nothing can be proved, so every merge will wait for you.";
    return proven.map((subject) => ({ level: "warning", subject, detail, fix }));
  }
  const findsNone = hasCheckout && !files.paths.some(testPathMatcher(settings.test_paths));
  return settings.proof !== "off" && settings.check_command && findsNone
    ? [{ level: "ok", subject: "test_paths", detail: "No file matches, so proof has no old test to protect." }]
    : [];
}

function describeMissing(
  { setting: subject, program, certain }: MissingProgram,
  { root, settings }: Context,
): Diagnosis {
  if (!certain) {
    const detail = `${program} is not installed yet, but an earlier command may install it. \`doctor --deep\` finds out.`;
    return { level: "ok", subject, detail };
  }
  if (program.includes("/")) {
    // A remote forge's code is fetched from the forge, and may have what this checkout lacks.
    const level = settings.forge.kind === "local" || program.startsWith("/") ? "problem" : "warning";
    const detail = `It needs ${program}, which a fresh clone lacks or cannot execute.`;
    return { level, subject, detail, fix: "Commit it as an executable file, or have setup_command make it." };
  }
  const fix = existsSync(resolve(root, "node_modules/.bin", program))
    ? `Write \`npx ${program}\`, since node_modules/.bin is not on PATH.`
    : `Install ${program}, or correct ${subject}.`;
  return { level: "problem", subject, detail: `It needs ${program}, which is not installed.`, fix };
}

export function checkCopiedFiles({ root, settings }: Context): Diagnosis[] {
  return settings.workspace.copy_files
    .filter((path) => !existsSync(resolve(root, path)))
    .map((path) => ({
      level: "problem",
      subject: "workspace.copy_files",
      detail: `${path} is not in ${root}.`,
      fix: "Add it, or take it off the list.",
    }));
}
