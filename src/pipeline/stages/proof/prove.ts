import { isCleanRevert } from "../../../domain/journal/state.ts";
import { declaredFiles } from "../../../domain/proof/declared.ts";
import {
  type Commits,
  type Experiment,
  newTestsExperiment,
  oldTestsExperiment,
} from "../../../domain/proof/experiments.ts";
import type { Proof } from "../../../domain/proof/results.ts";
import type { TestChange } from "../../../domain/proof/test-changes.ts";
import { type Findings, judgeNewTests, judgeOldTests } from "../../../domain/proof/verdict.ts";
import type { Settings } from "../../../domain/settings.ts";
import { digestOf } from "../../digest.ts";
import type { Step } from "../../step/step.ts";
import { undoAgentEdits } from "./agent-edits.ts";
import { readChange } from "./read-change.ts";

/** The proof on record, if it is of this commit and goes by today's settings and plan. */
export function proofOf(step: Step, commit: string): Proof | undefined {
  const { proof } = step.state.change;
  return proof?.commit === commit && proof.fingerprint === fingerprintOf(step) ? proof : undefined;
}

/** Whether `prove` has work to do. That may give up the step's slot, so start no run after it. */
export function needsProof(step: Step, commit: string): boolean {
  if (isCleanRevert(step.state)) return false;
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
  const againstBase = { changes, commits, exempt: declared };
  const overall = judgeOldTests(await tryOldTests(step, againstBase), changes, declared);

  const ours = step.state.adopted ? await againstAuthor(step, commit) : againstBase;
  const ofOurs = ours === againstBase ? overall : judgeOldTests(await tryOldTests(step, ours), ours.changes, []);
  const fails = ofOurs.result === "fail";
  const oldTests = fails ? ofOurs : overall;

  const digestOfFile = (path: string): string => digestOf([path, headFiles.get(path)]);
  let toApprove = fails && holdsFailures(step) ? oldTests.files : [];
  const approved = toApprove.filter((path) => step.state.change.approvedTests.includes(digestOfFile(path)));
  // Nobody is asked again if all that fails is what they have approved.
  const rest = approved.length > 0 && (await tryOldTests(step, { ...ours, exempt: [...declared, ...approved] }));
  if (rest && rest.result?.outcome === "passed") toApprove = approved;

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

/** The tests as they stood at `commits.base`, to be tried with the change. */
interface Comparison {
  changes: readonly TestChange[];
  commits: Commits;
  exempt: readonly string[];
  /** That commit is expected to fail, so the control runs on the change. */
  baseIsRed?: true;
}

/** The tests of an adopted pull request as its author left them, which is often red. */
async function againstAuthor(step: Step, head: string): Promise<Comparison> {
  const { commit: base } = await step.workspace.editedCommit(head, await undoAgentEdits(step, head));
  const commits = { base, head };
  return { changes: (await readChange(step, commits)).changes, commits, exempt: [], baseIsRed: true };
}

async function tryOldTests(
  step: Step,
  { changes, commits, exempt, baseIsRed }: Comparison,
): Promise<Findings | undefined> {
  const attempt = (commands: Pick<Settings, "test_command">): Promise<Findings | undefined> => {
    const experiment = oldTestsExperiment(changes, exempt, commits, commands);
    const onChange = { on: "change", commit: commits.head, edits: [], files: experiment?.trials[0]?.files } as const;
    return run(step, experiment && baseIsRed ? { ...experiment, controls: [onChange] } : experiment, "old_tests");
  };
  const findings = await attempt(step.settings);
  if (!findings?.doubt || !step.settings.test_command) return findings;
  // One file that test_command cannot run must not hide the failure of another.
  const whole = await attempt({});
  return whole?.result && whole.result.outcome !== "passed" ? whole : findings;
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

function declarationsOf({ state: { planning, understanding, change } }: Step): (readonly string[])[] {
  // A revert takes the change's tests out with it.
  if (change.revert) return [change.revert.files ?? []];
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
