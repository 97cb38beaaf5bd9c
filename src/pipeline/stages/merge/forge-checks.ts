import type { Check } from "../../../domain/pull-request.ts";
import { type CheckVerdict, judgeChecks } from "../../../domain/rules/merge-readiness.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { blameChecks, isStillRed, waitForBase } from "../../../domain/rules/red-base.ts";
import { codeBlock, oneLine, paragraphs } from "../../../domain/text/format.ts";
import { sanitize } from "../../../domain/text/sanitize.ts";
import type { ForgeServer } from "../../../ports/forge-server.ts";
import type { Step } from "../../step/step.ts";
import { updateBranch } from "../pull-request.ts";

const LOGS_SHOWN = 4;
const LOG_LENGTH = 8000;
const UNDECIDED = "A check has failed. The base's are running, and will show whether the change is at fault.";

/** A pull request's head, its base's tip and, if the head lacks that, their clean merge. */
export interface Candidate {
  head: string;
  base: string;
  withBase: string | undefined;
}

/** How the step ends if the forge's checks on the head have not all passed. */
export async function awaitChecks(
  step: Step,
  server: ForgeServer,
  pull: Candidate,
  required: readonly string[],
): Promise<Outcome | undefined> {
  const { head } = pull;
  const { change } = step.state;
  const reruns = change.reruns.filter((rerun) => rerun.commit === head);
  const facts = {
    checks: await server.readChecks(head),
    required,
    rerunning: reruns.flatMap((rerun) => rerun.checks.map((check) => check.id)),
    since: reruns.at(-1)?.at ?? change.pullRequest?.since ?? step.now(),
    now: step.now(),
  };
  const verdict = judgeChecks(facts, step.settings);
  switch (verdict.kind) {
    case "passed": {
      const flaky = reruns.flatMap(({ checks, afterBase }) => (afterBase ? [] : checks.map((check) => check.name)));
      if (flaky.length > 0) await step.record({ type: "flaked", commit: head, checks: [...new Set(flaky)] });
      return undefined;
    }
    case "grace":
      return { kind: "wait", wait: { for: "checks", detail: "Checks may yet appear.", until: verdict.until } };
    case "pending":
      return waitForChecks(`Checks are pending: ${list(verdict.names)}`);
    case "failed":
      return rerunOrRework(step, server, pull, verdict, facts.since);
    case "overdue":
      return askToWaive(step, head, `Checks are still pending after ci_timeout_minutes: ${list(verdict.names)}`);
    case "unchecked":
      return askToWaive(step, head, "Nothing has checked this change: no check has run, and no check_command is set.");
  }
}

function askToWaive(step: Step, head: string, detail: string): undefined {
  step.requireApproval({ cause: "unchecked_approval", subject: [head], detail }, `**${sanitize(detail)}**`);
  return undefined;
}

/** A check may be flaky, or fail on the base too, so no code is changed before both are ruled out. */
async function rerunOrRework(
  step: Step,
  server: ForgeServer,
  pull: Candidate,
  { checks: failed, othersRunning }: Extract<CheckVerdict, { kind: "failed" }>,
  since: number,
): Promise<Outcome> {
  const { head, base, withBase } = pull;
  const { reruns, baseFailure } = step.state.change;
  const waitedFor = (baseFailure?.commit === head && baseFailure.checks) || [];
  const earlier = reruns.filter((rerun) => rerun.commit === head).flatMap((rerun) => rerun.checks);
  const mayRerun = ({ name }: Check): boolean =>
    earlier.filter((check) => check.name === name).length < step.settings.max_ci_reruns;
  if (waitedFor.length === 0 && failed.every(mayRerun)) {
    if (await rerun(step, server, head, failed)) return { kind: "again" };
    // A job cannot be started again while others of its workflow are running.
    if (othersRunning) return waitForChecks("A failed check is rerun once the others have finished.");
  }

  const onTip = await server.readChecks(base);
  const onFork = withBase ? await server.readChecks(await step.repository.mergeBase(head, base)) : [];
  const blame = blameChecks(failed, { onTip, onFork, waitedFor });
  switch (blame.on) {
    case "change":
      return rework(server, blame.checks);
    case "base":
      return awaitBase(step, server, pull, failed, blame.checks);
    case "undecided": {
      const { wait } = step.state.stay;
      if (wait?.for === "base") return { kind: "wait", wait };
      if (step.now() < since + step.settings.ci_timeout_minutes * 60_000) {
        return waitForChecks(UNDECIDED);
      }
      return waitedFor.length > 0 ? checkAgain(step, server, pull, failed) : rework(server, failed);
    }
    case "old_base":
      return checkAgain(step, server, pull, failed);
  }
}

async function rerun(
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

/** Waits while the tip's `red` checks fail. One issue starts them again for all: at once to confirm, then with back-off. */
async function awaitBase(
  step: Step,
  server: ForgeServer,
  { head, base }: Candidate,
  failed: readonly Check[],
  red: readonly Check[],
): Promise<Outcome> {
  const { baseFailure } = step.state.change;
  const names = failed.map((check) => check.name);
  if (baseFailure?.commit !== head || baseFailure.base !== base || String(baseFailure.checks) !== String(names)) {
    await step.append({ type: "base_failed", commit: head, base, checks: names, output: await logsOf(server, failed) });
  }
  const ids = red.map((check) => check.id);
  const verdict = await step.updateForgeVerdict(async (known) => {
    if (isStillRed(known, step.now())) return undefined;
    const output = await logsOf(server, red);
    const started = step.settings.max_ci_reruns > 0 ? await server.rerun(red) : [];
    return { passed: false, output, rerunning: started.map((check) => check.id) };
  });
  const isConfirmed = verdict?.strikes !== 1 || !ids.every((id) => verdict.rerunning?.includes(id));
  if (!isConfirmed && step.state.stay.problem?.for !== "base") return waitForChecks(UNDECIDED);
  const failure = `fails these checks on the forge too: ${list(red.map((check) => check.name))}`;
  return waitForBase(step.repo, step.branches.base, failure);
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
    return `${oneLine(check.name)}:\n${codeBlock(log)}`;
  });
  return paragraphs(...(await Promise.all(logs)));
}

function waitForChecks(detail: string): Outcome {
  return { kind: "wait", wait: { for: "checks", detail } };
}

function list(names: readonly string[]): string {
  return oneLine(names.join(", "), 300);
}
