import type { Failure } from "../../domain/state.ts";
import { assertNoPause, pauseForSetup, setupScope } from "../limits.ts";
import type { Step } from "../step.ts";

/** A commit, or a trial merge of one with a base. */
interface Subject {
  commit: string;
  trial?: { base: string; merged: string };
}

/** Checks out the commit and runs `setup_command`. A failure that the base shares is not the change's: it halts. */
export async function setUp(step: Step, commit: string): Promise<Failure | undefined> {
  const { workspace, signal } = step;
  await workspace.checkout(commit);
  if (!step.settings.setup_command) return undefined;

  await assertNoPause(step, "setup", setupScope(step.pipeline));
  const { base } = await step.heads();
  await step.append({ type: "began", activity: "setup" });
  // Once for each commit: a check must never pass on what was installed or built from another.
  const result = await workspace.setup(commit, signal);
  step.assertCurrent();
  if (result.passed) return undefined;
  if (commit === base) return pauseForSetup(step, result.output);
  await setUp(step, base);
  await workspace.checkout(commit);
  return { reason: "setup_command fails on this change, and passes on the base.", output: result.output };
}

/** Why `check_command` does not pass on the subject, or nothing if it does. A pass is never paid for twice. */
export async function check(step: Step, subject: Subject): Promise<Failure | undefined> {
  const command = step.settings.check_command;
  if (!command || lastResult(step, subject) === true) return undefined;
  const failure = await runCheck(step, command, subject);
  if (!failure) return undefined;

  const base = { commit: (await step.heads()).base };
  const basePasses = lastResult(step, base) ?? (await runCheck(step, command, base)) === undefined;
  const note = " It also fails on the untouched base, so the cause may lie outside this change.";
  return basePasses ? failure : { ...failure, reason: failure.reason + note };
}

async function runCheck(step: Step, command: string, { commit, trial }: Subject): Promise<Failure | undefined> {
  const broken = await setUp(step, trial?.merged ?? commit);
  if (broken) return broken;
  await step.append({ type: "began", activity: "check" });
  const { passed, output } = await step.workspace.check(step.signal);
  await step.append({ type: "checked", command, commit, base: trial?.base, passed });
  return passed ? undefined : { reason: `The check \`${command}\` failed.`, output };
}

function lastResult({ state, settings }: Step, { commit, trial }: Subject): boolean | undefined {
  return state.work.checks.findLast(
    (check) => check.command === settings.check_command && check.commit === commit && check.base === trial?.base,
  )?.passed;
}
