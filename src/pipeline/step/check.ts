import { createHash } from "node:crypto";
import type { Failure } from "../../domain/journal/state.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Workspace } from "../../ports/workspace.ts";
import type { StepContext } from "./context.ts";
import { assertSetupWorks, haltForSetup } from "./limits.ts";
import type { CheckSubject } from "./step.ts";

export async function setUp(step: StepContext, commit: string): Promise<void> {
  await step.checkout(commit);
  if (!step.pipeline.settings.setup_command) return;

  await assertSetupWorks(step);
  await step.append({ type: "began", activity: "setup" });
  const { passed, output } = await step.workspace.setup(step.signal);
  step.assertCurrent();
  if (passed) return;
  if (commit === (await step.heads()).base) await haltForSetup(step, output);
  await basePasses(step);
}

export async function check(step: StepContext, subject: CheckSubject): Promise<Failure | undefined> {
  const { check_command: checkCommand } = step.pipeline.settings;
  if (!checkCommand || lastCheck(step, subject) === true) return undefined;
  const { command, passed, output } = await runCheck(step, subject);
  if (passed) return undefined;

  const onBase = await basePasses(step);
  if (command === "setup_command")
    return { reason: "setup_command fails on this change, and passes on the base.", output };
  const note = onBase ? "" : " It also fails on the untouched base, so the cause may lie outside this change.";
  return { reason: `The check \`${checkCommand}\` failed.${note}`, output };
}

export function lastCheck({ state, pipeline }: StepContext, { commit, trial }: CheckSubject): boolean | undefined {
  const fingerprint = fingerprintOf(pipeline.settings);
  return state.change.checks.findLast(
    (check) => check.fingerprint === fingerprint && check.commit === commit && check.base === trial?.base,
  )?.passed;
}

/** Halts the step if the base cannot even be set up. */
async function basePasses(step: StepContext): Promise<boolean> {
  const base = { commit: (await step.heads()).base };
  const known = lastCheck(step, base);
  if (known !== undefined) return known;
  const { command, passed, output } = await runCheck(step, base);
  return command === "setup_command" ? haltForSetup(step, output) : passed;
}

async function runCheck(step: StepContext, { commit, trial }: CheckSubject): ReturnType<Workspace["check"]> {
  const { settings } = step.pipeline;
  if (settings.setup_command) await assertSetupWorks(step);
  const revision = { commit: trial?.merged ?? commit, base: (await step.heads()).base };
  const result = await step.workspace.check(revision, step.signal, (name) =>
    step.append({ type: "began", activity: name === "setup_command" ? "setup" : "check" }),
  );
  step.assertCurrent();
  if (settings.check_command && result.command === "check_command") {
    const commands = { command: settings.check_command, fingerprint: fingerprintOf(settings) };
    await step.append({ type: "checked", ...commands, commit, base: trial?.base, passed: result.passed });
  }
  return result;
}

/** The journal's copy of a command may be redacted, so a record is found by a hash instead. */
function fingerprintOf({ setup_command: setup, check_command: check }: Settings): string {
  return createHash("sha256")
    .update(JSON.stringify([setup, check]))
    .digest("hex")
    .slice(0, 16);
}
