import { declaredFiles } from "../../../domain/proof/declared.ts";
import { type Experiment, newTestsExperiment, oldTestsExperiment } from "../../../domain/proof/experiments.ts";
import type { Proof } from "../../../domain/proof/results.ts";
import { type Findings, judgeNewTests, judgeOldTests } from "../../../domain/proof/verdict.ts";
import { digestOf } from "../../digest.ts";
import type { Step } from "../../step/step.ts";
import { readChange } from "./read-change.ts";

/** The proof on record, if it is of this commit and goes by today's settings and plan. */
export function proofOf(step: Step, commit: string): Proof | undefined {
  const { proof } = step.state.change;
  return proof?.commit === commit && proof.fingerprint === fingerprintOf(step) ? proof : undefined;
}

/** Whether `prove` has work to do. That may give up the step's slot, so start no run after it. */
export function needsProof(step: Step, commit: string): boolean {
  return step.settings.proof === "off" ? step.state.change.proof !== undefined : !proofOf(step, commit);
}

/** Tries the old tests with the change and the new tests without it, and journals what that shows. */
export async function prove(step: Step, commit: string): Promise<void> {
  if (!needsProof(step, commit)) return;
  const { settings, repository } = step;
  if (settings.proof === "off") return step.append({ type: "proof_dropped" });
  const commits = { base: await repository.mergeBase(commit, (await step.heads()).base), head: commit };
  const { changes, onlyTests, basePaths, headFiles } = await readChange(step, commits);
  const declared = declaredFiles(changes, declarationsOf(step), basePaths, settings.test_paths);
  const tryOldTests = async (exempt: readonly string[]): Promise<Findings | undefined> => {
    const findings = await run(step, oldTestsExperiment(changes, exempt, commits, settings), "old_tests");
    if (!findings?.doubt || !settings.test_command) return findings;
    // One file that test_command cannot run must not hide the failure of another.
    const whole = await run(step, oldTestsExperiment(changes, exempt, commits, {}), "old_tests");
    return whole?.result && whole.result.outcome !== "passed" ? whole : findings;
  };
  const oldTests = judgeOldTests(await tryOldTests(declared), changes, declared);

  const digestOfFile = (path: string): string => digestOf([path, headFiles.get(path)]);
  let toApprove = oldTests.result === "fail" && holdsFailures(step) ? oldTests.files : [];
  const approved = toApprove.filter((path) => step.state.change.approvedTests.includes(digestOfFile(path)));
  // Nobody is asked again if all that fails is what they have approved.
  if (approved.length > 0 && (await tryOldTests([...declared, ...approved]))?.result?.outcome === "passed") {
    toApprove = approved;
  }

  const experiment = newTestsExperiment(changes, commits, settings);
  // The base with all of the change's tests would be the change, which has been checked.
  const isChecked = experiment && onlyTests && step.lastCheck({ commit })?.passed;
  const findings: Findings | undefined = isChecked
    ? { files: experiment.files, result: { outcome: "passed", output: "" } }
    : await run(step, experiment, "new_tests");
  await step.append({
    ...{ type: "proved", commit, fingerprint: fingerprintOf(step), declared, oldTests },
    newTests: judgeNewTests(findings, changes),
    toApprove: toApprove.map(digestOfFile),
  });
}

async function run(
  step: Step,
  experiment: Experiment | undefined,
  purpose: "new_tests" | "old_tests",
): Promise<Findings | undefined> {
  if (!experiment) return undefined;
  const { files, trials, controls } = experiment;
  const command = trials.some((trial) => trial.files) ? "test_command" : "check_command";
  if (!step.settings[command]) return { files, doubt: { reason: "no check_command is set" } };

  let first: Findings["result"];
  for (const trial of trials) {
    const result = await step.trial(trial, purpose);
    if (result.outcome === "passed") return { files, result };
    first ??= result;
  }
  for (const control of controls) {
    const { outcome, output } = await step.trial(control, "control");
    if (outcome === "passed") continue;
    const what = outcome === "failed" ? `${command} fails` : "they cannot be set up";
    const where = control.on === "base" ? "on the untouched base" : "with the change";
    return { files, doubt: { reason: `${what} ${where} too`, output } };
  }
  return { files, result: first };
}

function declarationsOf({ state: { planning, understanding } }: Step): (readonly string[])[] {
  const { declaredTests } = understanding;
  return [planning.plan?.plan.changes_tests ?? [], ...(declaredTests ? [declaredTests] : [])];
}

/** A planner that predates `changes_tests` could not declare any. */
function holdsFailures({ settings, state }: Step): boolean {
  const { plan } = state.planning.plan ?? {};
  return settings.proof === "enforce" && (plan === undefined || plan.changes_tests !== undefined);
}

function fingerprintOf(step: Step): string {
  const { proof, setup_command, check_command, test_command, test_paths } = step.settings;
  const commands = [setup_command, check_command, test_command];
  return digestOf([proof, commands, test_paths, declarationsOf(step), holdsFailures(step), step.branches.base]);
}
