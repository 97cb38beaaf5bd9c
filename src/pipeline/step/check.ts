import type { EventOf } from "../../domain/journal/events.ts";
import type { BaseVerdict } from "../../domain/records.ts";
import { isStillRed, waitForBase } from "../../domain/rules/red-base.ts";
import type { Settings } from "../../domain/settings.ts";
import type { CheckCommand, CheckResult } from "../../ports/workspace.ts";
import { fingerprintOf, outputToKeep, updateVerdict } from "../checks/verdicts.ts";
import { suspectsOfCheck } from "../merges.ts";
import { endOutage } from "../problems/outages.ts";
import type { StepContext } from "./context.ts";
import { assertSetupWorks, haltForSetup, setupScope } from "./limits.ts";
import { recordRefusals } from "./refusals.ts";
import { type CheckFailure, type CheckSubject, Halt } from "./step.ts";

// A failed check has three causes: a flake, a red base, or the change. Only the last is worth an agent's run.

interface CheckPlan {
  reruns: number;
  ofBase?: true;
  /** Nothing is journalled, so the issue goes on showing why it waits. */
  quiet?: boolean;
}

export async function setUp(step: StepContext, commit: string): Promise<void> {
  await step.checkout(commit);
  if (!step.pipeline.settings.setup_command) return;

  await assertSetupWorks(step);
  await step.append({ type: "began", activity: "setup" });
  const { passed, output, refused } = await step.workspace.setup(step.signal);
  await recordRefusals(step.journal, refused);
  step.assertCurrent();
  if (passed) return endOutage(step.pipeline, setupScope(step));
  const { base } = await step.heads();
  if (commit === base) await haltForSetup(step, output);
  // This ends the step if the base cannot be set up either.
  await judgeBase(step, base, { since: step.pipeline.clock.now() });
}

export async function check(step: StepContext, subject: CheckSubject): Promise<CheckFailure | undefined> {
  const { settings, repository, clock } = step.pipeline;
  if (!settings.check_command || lastCheck(step, subject)?.passed) return undefined;
  step.releaseSlot();
  const { base: tip } = await step.heads();
  const base = subject.trial?.base ?? (await repository.mergeBase(subject.commit, tip));
  if (await failedForBase(step, subject.commit, base)) {
    if (base !== tip) return { cause: "old_base", base };
    const verdict = await judgeBase(step, base, { since: 0, quiet: true });
    if (!verdict.passed) await haltForBase(step, base, verdict);
  }

  const startedAt = clock.now();
  const {
    command,
    passed,
    output,
    failedAt = startedAt,
  } = await runCheck(step, subject, { reruns: settings.max_ci_reruns });
  if (passed) return undefined;

  const verdict = await judgeBase(step, base, { since: failedAt });
  if (!verdict.passed) {
    await step.append({ type: "base_failed", commit: subject.commit, base, output });
    return base === tip ? haltForBase(step, base, verdict) : { cause: "old_base", base };
  }
  // The base was still red when the change was checked.
  const { recoveredAt = 0 } = verdict;
  if (recoveredAt > startedAt && recoveredAt <= clock.now()) return check(step, subject);
  const reason =
    command === "setup_command"
      ? "setup_command fails on this change, and passes on the base."
      : `The check \`${settings.check_command}\` failed.`;
  return { cause: "change", reason, output };
}

/** A failure that people are told of is run again, even where `max_ci_reruns` is 0. */
export function rerunsToConfirm({ max_ci_reruns }: Settings): number {
  return Math.max(max_ci_reruns, 1);
}

export function lastCheck(
  { state, pipeline }: StepContext,
  { commit, trial }: CheckSubject,
): EventOf<"checked"> | undefined {
  const fingerprint = fingerprintOf(pipeline.settings);
  return state.change.checks.findLast(
    (check) => check.fingerprint === fingerprint && check.commit === commit && check.base === trial?.base,
  );
}

/** Whether these very files have failed already, for this base's fault. A merge has a new id at each replay. */
async function failedForBase({ state, pipeline }: StepContext, commit: string, base: string): Promise<boolean> {
  const { repository } = pipeline;
  const failure = state.change.baseFailure;
  if (failure?.base !== base || failure.checks) return false;
  return (
    failure.commit === commit || ((await repository.has(failure.commit)) && repository.sameTree(failure.commit, commit))
  );
}

/**
 * Whether a commit of the base passes. A pass from before `since` is not relied on: a base also turns
 * red with no commit, as when a service that its tests need goes down. The step ends here if the tip cannot be set up.
 */
async function judgeBase(
  step: StepContext,
  commit: string,
  { since, quiet }: { since: number; quiet?: true },
): Promise<BaseVerdict> {
  const { pipeline, signal } = step;
  const verdict = await updateVerdict(pipeline, { checker: "check_command", commit, signal }, async (known) => {
    const now = pipeline.clock.now();
    if (isStillRed(known, now) || (known?.passed && known.at >= since && known.at <= now)) return undefined;
    const reruns = known?.passed === false ? 0 : rerunsToConfirm(pipeline.settings);
    const result = await runCheck(step, { commit }, { reruns, ofBase: true, quiet });
    const isTip = commit === (await step.heads()).base;
    return result.command === "setup_command" && isTip ? haltForSetup(step, result.output) : result;
  });
  if (!verdict) throw new Error("A base with no verdict is always checked.");
  return verdict;
}

async function haltForBase({ pipeline, branches }: StepContext, tip: string, { output }: BaseVerdict): Promise<never> {
  const suspects = await suspectsOfCheck(pipeline, tip);
  const failure = "fails check_command by itself";
  throw new Halt(waitForBase(pipeline.repo, { branch: branches.base, failure, output, suspects }));
}

/** Checks until it passes or the reruns are used up. A rerun has the machine to itself, in case two clashed over a port. */
async function runCheck(
  step: StepContext,
  { commit, trial }: CheckSubject,
  { reruns, ofBase, quiet }: CheckPlan,
): Promise<CheckResult & { failedAt?: number }> {
  const { settings, clock } = step.pipeline;
  let first: { output: string; at: number } | undefined;
  for (let run = 0; ; run++) {
    const result = await runInFreshClone(step, trial?.merged ?? commit, { alone: run > 0, quiet });
    const { passed, command, output } = result;
    if (settings.check_command && command === "check_command" && !quiet) {
      const commands = { command: settings.check_command, fingerprint: fingerprintOf(settings) };
      const failure = passed ? first?.output : output;
      await step.append({
        ...{ type: "checked", ...commands, commit, base: trial?.base, passed, ofBase },
        flaky: (passed && first !== undefined) || undefined,
        output: failure && outputToKeep(step.pipeline, failure),
      });
    }
    if (settings.setup_command && command === "check_command") await endOutage(step.pipeline, setupScope(step));
    if (passed) return result;
    first ??= { output, at: clock.now() };
    if (run >= reruns) return { ...result, failedAt: first.at };
  }
}

/** One run of the commands on a commit, in one of the slots for checks. */
export async function runInFreshClone(
  step: StepContext,
  commit: string,
  { alone, quiet, testFiles }: { alone: boolean; quiet?: boolean; testFiles?: readonly string[] },
): Promise<CheckResult> {
  const { settings, repo, checkSlots } = step.pipeline;
  const revision = { commit, base: (await step.heads()).base };
  const onStart = async (name: CheckCommand): Promise<void> => {
    if (!quiet) await step.append({ type: "began", activity: name === "setup_command" ? "setup" : "check" });
  };
  if (settings.setup_command) await assertSetupWorks(step);
  const result = await checkSlots.run({ repo, alone }, step.signal, () =>
    step.workspace.check(revision, step.signal, onStart, testFiles),
  );
  await recordRefusals(step.journal, result.refused);
  step.assertCurrent();
  return result;
}
