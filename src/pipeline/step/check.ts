import type { Failure } from "../../domain/journal/state.ts";
import type { Workspace } from "../../ports/workspace.ts";
import { assertNoPause, pauseForSetup, setupScope } from "./limits.ts";
import type { Step } from "./step.ts";

/** A commit, or a trial merge of one with a base. */
interface Subject {
  commit: string;
  trial?: { base: string; merged: string };
}

/** Readies the implementer's workspace. If `setup_command` fails on the base too, no agent can help, and the step halts. */
export async function setUp(step: Step, commit: string): Promise<void> {
  await step.checkout(commit);
  if (!step.settings.setup_command) return;

  await assertNoPause(step, "setup", setupScope(step.pipeline));
  await step.append({ type: "began", activity: "setup" });
  const { passed, output } = await step.workspace.setup(step.signal);
  step.assertCurrent();
  if (passed) return;
  if (commit === (await step.heads()).base) await pauseForSetup(step, output);
  await basePasses(step);
}

/** Why `check_command` does not pass on the subject, or nothing if it does. A pass is never paid for twice. */
export async function check(step: Step, subject: Subject): Promise<Failure | undefined> {
  const { check_command: checkCommand } = step.settings;
  if (!checkCommand || lastResult(step, subject) === true) return undefined;
  const { command, passed, output } = await runCheck(step, subject);
  if (passed) return undefined;

  const onBase = await basePasses(step);
  if (command === "setup_command")
    return { reason: "setup_command fails on this change, and passes on the base.", output };
  const note = onBase ? "" : " It also fails on the untouched base, so the cause may lie outside this change.";
  return { reason: `The check \`${checkCommand}\` failed.${note}`, output };
}

/** Halts the step if the base cannot even be set up. */
async function basePasses(step: Step): Promise<boolean> {
  const base = { commit: (await step.heads()).base };
  const known = lastResult(step, base);
  if (known !== undefined) return known;
  const { command, passed, output } = await runCheck(step, base);
  return command === "setup_command" ? pauseForSetup(step, output) : passed;
}

async function runCheck(step: Step, { commit, trial }: Subject): ReturnType<Workspace["check"]> {
  const { check_command: command, setup_command: setup } = step.settings;
  if (setup) await assertNoPause(step, "setup", setupScope(step.pipeline));
  const revision = { commit: trial?.merged ?? commit, base: (await step.heads()).base };
  const result = await step.workspace.check(revision, step.signal, (name) =>
    step.append({ type: "began", activity: name === "setup_command" ? "setup" : "check" }),
  );
  step.assertCurrent();
  if (command && result.command === "check_command") {
    await step.append({ type: "checked", command, commit, base: trial?.base, passed: result.passed, fresh: true });
  }
  return result;
}

function lastResult({ state, settings }: Step, { commit, trial }: Subject): boolean | undefined {
  return state.work.checks.findLast(
    (check) =>
      check.fresh && check.command === settings.check_command && check.commit === commit && check.base === trial?.base,
  )?.passed;
}
