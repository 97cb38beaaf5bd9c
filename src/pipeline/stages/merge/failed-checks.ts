import type { Check } from "../../../domain/pull-request.ts";
import type { CheckVerdict } from "../../../domain/rules/merge-readiness.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { blameChecks, isStillRed, resultsOf, waitForBase } from "../../../domain/rules/red-base.ts";
import { codeBlock, oneLine, paragraphs } from "../../../domain/text/format.ts";
import type { ForgeServer } from "../../../ports/forge-server.ts";
import type { Step } from "../../step/step.ts";
import { updateBranch } from "../pull-request.ts";
import { list, waitForChecks, waitOnCi } from "./waits.ts";

const LOGS_SHOWN = 4;
const LOG_LENGTH = 8000;
/** How far back to look for a result, since a commit may skip CI. Each commit costs requests. */
const COMMITS_SEARCHED = 5;
const UNDECIDED = "A check has failed. The base's are running, and will show whether the change is at fault.";

/** A pull request's head, its base's tip and, if the head lacks that, their clean merge. */
export interface Candidate {
  pullRequest: number;
  head: string;
  base: string;
  withBase: string | undefined;
}

/** A check of the forge may be flaky, or fail on the base too, so no code is changed before both are ruled out. */
export async function handleFailedChecks(
  step: Step,
  server: ForgeServer,
  pull: Candidate,
  { checks: failed, othersRunning }: Extract<CheckVerdict, { kind: "failed" }>,
): Promise<Outcome> {
  const { head, base, withBase } = pull;
  const { reruns, baseFailure } = step.state.change;
  const waitedFor = (baseFailure?.commit === head && baseFailure.checks) || [];
  const earlier = reruns.filter((rerun) => rerun.commit === head && !rerun.afterBase).flatMap((rerun) => rerun.checks);
  const mayRerun = ({ name }: Check): boolean =>
    earlier.filter((check) => check.name === name).length < step.settings.max_ci_reruns;
  if (waitedFor.length === 0 && failed.every(mayRerun)) {
    if (await rerun(step, server, head, failed)) return { kind: "again" };
    // A job cannot be started again while others of its workflow are running.
    if (othersRunning) return waitForChecks("A failed check is rerun once the others have finished.");
  }

  const onTip = await latestResults(step, server, base, failed);
  const onFork = withBase ? await latestResults(step, server, await step.repository.mergeBase(head, base), failed) : [];
  const blame = blameChecks(failed, { onTip, onFork, waitedFor });
  switch (blame.on) {
    case "change":
      return rework(server, blame.checks);
    case "old_base":
      return checkAgain(step, server, pull, failed);
    case "undecided": {
      const { wait } = step.state.stay;
      return wait?.for === "base" ? { kind: "wait", wait } : waitOnCi(step, UNDECIDED);
    }
    case "base": {
      const seenAt = await recordBaseFailure(step, server, pull, failed);
      // A tip that gets no checks may be the mend, which only a try can tell.
      const isUnchecked = !onTip.some(({ commit, state }) => commit === base && state === "failed");
      const graceIsOver = step.now() >= seenAt + step.settings.ci_grace_seconds * 1000;
      if (withBase && isUnchecked && graceIsOver) return updateBranch(step, head, withBase, base);
      return awaitBase(step, server, base, blame.checks);
    }
  }
}

/** The result of each of these jobs on that commit of the base or, where it did not run there, on the nearest before. */
async function latestResults(
  step: Step,
  server: ForgeServer,
  from: string,
  jobs: readonly Check[],
): Promise<(Check & { commit: string })[]> {
  const results: (Check & { commit: string })[] = [];
  let missing = jobs;
  for (const commit of await step.repository.firstParents(from, COMMITS_SEARCHED)) {
    if (missing.length === 0) break;
    const checks = await server.readChecks(commit);
    const found = new Set(missing.flatMap((job) => resultsOf(job, checks)));
    results.push(...[...found].map((check) => ({ ...check, commit })));
    missing = missing.filter((job) => resultsOf(job, checks).length === 0);
  }
  return results;
}

/** `afterBase` marks a rerun that is no test for a flake, since the change was not at fault. */
export async function rerun(
  step: Step,
  server: ForgeServer,
  commit: string,
  checks: readonly Check[],
  afterBase?: true,
): Promise<boolean> {
  const started = (await server.rerun(checks)).map(({ id, name }) => ({ id, name }));
  if (started.length > 0) await step.recordEffect({ type: "rerun", commit, checks: started, afterBase });
  return started.length > 0;
}

async function rework(server: ForgeServer, failed: readonly Check[]): Promise<Outcome> {
  const reason = `Checks failed on the pull request: ${list(failed.map((check) => check.name))}`;
  return { kind: "send_back", cycle: "check", reason, feedback: paragraphs(reason, await logsOf(server, failed)) };
}

/** Returns when this failure was first seen with this tip. */
async function recordBaseFailure(
  step: Step,
  server: ForgeServer,
  { head, base }: Candidate,
  failed: readonly Check[],
): Promise<number> {
  const known = step.state.change.baseFailure;
  const checks = failed.map((check) => check.name);
  if (known?.commit === head && known.base === base && String(known.checks) === String(checks)) return known.at;
  await step.append({ type: "base_failed", commit: head, base, checks, output: await logsOf(server, failed) });
  return step.now();
}

/** Waits while the base's `red` checks fail. One issue starts them again for all: at once to confirm, then with back-off. */
async function awaitBase(step: Step, server: ForgeServer, tip: string, red: readonly Check[]): Promise<Outcome> {
  const verdict = await step.updateForgeVerdict(async (known) => {
    if (isStillRed(known, step.now())) return undefined;
    const output = await logsOf(server, red);
    const started = step.settings.max_ci_reruns > 0 ? await server.rerun(red) : [];
    return { passed: false, output, rerunning: started.map((check) => check.id) };
  });
  // A rerun has another id, so these are still the first failures.
  const awaitsConfirmation = verdict?.strikes === 1 && red.every(({ id }) => verdict.rerunning?.includes(id));
  if (awaitsConfirmation && step.state.stay.problem?.for !== "base") return waitOnCi(step, UNDECIDED);
  const failure = `fails these checks on the forge too: ${list(red.map((check) => check.name))}`;
  const suspects = await step.backlog.suspectsOf(tip, async (commit) => {
    const checks = await server.readChecks(commit);
    const states = red.flatMap((job) => resultsOf(job, checks)).map(({ state }) => state);
    return states.includes("failed") ? false : states.includes("passed") || undefined;
  });
  return waitForBase(step.repo, { branch: step.branches.base, failure, suspects });
}

/** Has the forge check the head again, now that the base no longer fails. */
async function checkAgain(
  step: Step,
  server: ForgeServer,
  { head, base, withBase }: Candidate,
  failed: readonly Check[],
): Promise<Outcome> {
  await step.updateForgeVerdict(async (known) => (known?.passed === false ? { passed: true, output: "" } : undefined));
  if (withBase) return updateBranch(step, head, withBase, base);
  if (await rerun(step, server, head, failed, true)) return { kind: "again" };
  const commit = await step.repository.emptyCommit(head, "Run the checks again\n\nThe base has recovered.");
  await step.push({ type: "updating", commit, empty: true }, head);
  return { kind: "again" };
}

async function logsOf(server: ForgeServer, failed: readonly Check[]): Promise<string> {
  const logs = failed.slice(0, LOGS_SHOWN).map(async (check) => {
    const log = (await server.readLog(check)).slice(-LOG_LENGTH);
    // The log of a job that timed out may say only that it was cancelled.
    return `${oneLine(check.name)}:\n${codeBlock(paragraphs(check.reason && oneLine(check.reason, 300), log))}`;
  });
  return paragraphs(...(await Promise.all(logs)));
}
