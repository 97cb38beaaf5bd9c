import type { Check } from "../../../domain/pull-request.ts";
import { type CheckVerdict, judgeChecks } from "../../../domain/rules/merge-readiness.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { codeBlock, oneLine, paragraphs } from "../../../domain/text/format.ts";
import { sanitize } from "../../../domain/text/sanitize.ts";
import type { ForgeServer } from "../../../ports/forge-server.ts";
import type { Step } from "../../step/step.ts";

const LOGS_SHOWN = 4;
const LOG_LENGTH = 8000;

/** How the step ends if the forge's checks on the head have not all passed. */
export async function awaitChecks(
  step: Step,
  server: ForgeServer,
  head: string,
  required: readonly string[],
): Promise<Outcome | undefined> {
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
    case "passed":
      return undefined;
    case "grace":
      return { kind: "wait", wait: { for: "checks", detail: "Checks may yet appear.", until: verdict.until } };
    case "pending":
      return { kind: "wait", wait: { for: "checks", detail: `Checks are pending: ${list(verdict.names)}` } };
    case "failed":
      return rerunOrRework(step, server, head, verdict);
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

/** A check may be flaky, so no code is changed before it has failed again. */
async function rerunOrRework(
  step: Step,
  server: ForgeServer,
  head: string,
  { checks: failed, othersRunning }: Extract<CheckVerdict, { kind: "failed" }>,
): Promise<Outcome> {
  const earlier = step.state.change.reruns.filter((rerun) => rerun.commit === head).flatMap((rerun) => rerun.checks);
  const mayRerun = ({ name }: Check): boolean =>
    earlier.filter((check) => check.name === name).length < step.settings.max_ci_reruns;
  const mayRerunAll = failed.every(mayRerun);
  const started = mayRerunAll ? await server.rerun(failed) : [];
  if (started.length > 0) {
    await step.recordEffect({ type: "rerun", commit: head, checks: started.map(({ id, name }) => ({ id, name })) });
    return { kind: "again" };
  }

  // A job cannot be started again while others of its workflow are running.
  if (mayRerunAll && othersRunning) {
    return { kind: "wait", wait: { for: "checks", detail: "A failed check is rerun once the others have finished." } };
  }

  const logs = await Promise.all(
    failed.slice(0, LOGS_SHOWN).map(async (check) => {
      const log = (await server.readLog(check)).slice(-LOG_LENGTH);
      return `${oneLine(check.name)}:\n${codeBlock(log)}`;
    }),
  );
  const reason = `Checks failed on the pull request: ${list(failed.map((check) => check.name))}`;
  return { kind: "send_back", cycle: "check", reason, feedback: paragraphs(reason, ...logs) };
}

function list(names: readonly string[]): string {
  return oneLine(names.join(", "), 300);
}
