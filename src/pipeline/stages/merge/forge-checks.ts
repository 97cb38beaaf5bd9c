import type { Check } from "../../../domain/pull-request.ts";
import { judgeChecks } from "../../../domain/rules/merge-readiness.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { oneLine } from "../../../domain/text/format.ts";
import { sanitize } from "../../../domain/text/sanitize.ts";
import type { ForgeServer } from "../../../ports/forge-server.ts";
import type { Step } from "../../step/step.ts";
import { handleBlockedChecks, keepWhileRetrying, waitForUnreadable } from "./blocked-checks.ts";
import { type Candidate, handleFailedChecks } from "./failed-checks.ts";
import { readLateJobs } from "./late-jobs.ts";
import { list, waitForChecks } from "./waits.ts";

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
  const checks = await server.readChecks(head, required);
  const facts = {
    checks,
    required,
    lateJobs: await readLateJobs(step, pull.withBase ?? head, checks),
    rerunning: reruns.flatMap((rerun) => rerun.checks.map((check) => check.id)),
    since: reruns.at(-1)?.at ?? change.pullRequest?.since ?? step.now(),
    now: step.now(),
  };
  const verdict = judgeChecks(facts, step.settings);
  const askToWaive = async (detail: string, ids: readonly string[] = []): Promise<undefined> => {
    await recordChecks(step, head, checks, detail);
    step.requireApproval({ cause: "unchecked_approval", subject: [head, ...ids], detail }, `**${sanitize(detail)}**`);
    return undefined;
  };
  switch (verdict.kind) {
    case "passed": {
      await recordChecks(step, head, checks);
      const flaky = reruns.flatMap(({ checks, afterBase }) => (afterBase ? [] : checks.map((check) => check.name)));
      if (flaky.length > 0) await step.record({ type: "flaked", commit: head, checks: [...new Set(flaky)] });
      return undefined;
    }
    case "grace":
      return {
        kind: "wait",
        wait: { for: "checks", detail: "Checks may yet appear, for up to ci_grace_seconds.", until: verdict.until },
      };
    case "pending":
      return keepWhileRetrying(step, head) ?? waitForChecks(`Checks are pending: ${list(verdict.names)}`);
    case "failed":
      return handleFailedChecks(step, server, pull, verdict);
    case "blocked":
      return handleBlockedChecks(step, server, pull, verdict);
    case "unreadable":
      return waitForUnreadable(step, verdict.names);
    case "overdue":
      return askToWaive(describeOverdue(verdict.names));
    case "doubtful": {
      const { checks, overdue } = verdict;
      const doubts = new Set(checks.map(({ name, reason = "" }) => `${oneLine(name)}: ${oneLine(reason, 300)}`));
      const lines = [...doubts, ...(overdue.length > 0 ? [describeOverdue(overdue)] : [])];
      // An approval covers the results that the person was shown, and no later one.
      const ids = checks.map(({ id }) => id).sort();
      return askToWaive(`It is unclear whether CI has passed. ${lines.join(" ")}`, ids);
    }
    case "unchecked":
      return askToWaive("Nothing has checked this change: no check has run, and no check_command is set.");
  }
}

function describeOverdue(names: readonly string[]): string {
  return `Checks are still pending after ci_timeout_minutes: ${list(names)}`;
}

/** For whoever is asked to approve. A failure that has let the change get this far is in `ignore_checks`. */
function recordChecks(step: Step, commit: string, checks: readonly Check[], doubt?: string): Promise<void> {
  const named = (state: Check["state"]): string[] =>
    [...new Set(checks.flatMap((check) => (check.state === state && !check.isRun ? check.name : [])))].sort();
  return step.record({ type: "forge_checked", commit, passed: named("passed"), ignored: named("failed"), doubt });
}
