import type { Check, Obstacle } from "../pull-request.ts";
import type { Settings } from "../settings.ts";

export interface CheckFacts {
  /** From `currentChecks`. */
  checks: readonly Check[];
  required: readonly string[];
  /** Checks that have been started again, and whose new run may not show yet. */
  rerunning: readonly string[];
  /** When the commit was pushed, or its checks were last started again. */
  since: number;
  now: number;
}

export type CheckVerdict =
  | { kind: "passed" }
  | { kind: "failed"; checks: readonly Check[]; othersRunning: boolean }
  /** No change to the code would get these a result, unless it broke their workflow. */
  | { kind: "blocked"; obstacle: Obstacle; checks: readonly Check[] }
  /** These required checks have not appeared, and the credentials may be unable to see them. */
  | { kind: "unreadable"; names: readonly string[] }
  | { kind: "pending"; names: readonly string[] }
  /** Checks may yet appear. */
  | { kind: "grace"; until: number }
  | { kind: "overdue"; names: readonly string[] }
  /** Neither `check_command` nor the forge has checked it. */
  | { kind: "unchecked" };

/** Whether CI is finished and green on one commit, on which `check_command`, where set, has passed. */
export function judgeChecks({ checks, required, rerunning, since, now }: CheckFacts, settings: Settings): CheckVerdict {
  const counted = countedChecks(checks, required, settings.ignore_checks);
  const timeout = settings.ci_timeout_minutes * 60_000;
  const again = (check: Check): boolean =>
    (check.state === "failed" || check.obstacle !== undefined) && rerunning.includes(check.id) && now < since + timeout;
  const settled = counted.filter((check) => !again(check));
  const running = counted.filter(
    (check) => again(check) || (check.state === "pending" && !check.obstacle && !check.unreadable),
  );
  // A run that an approval or an edit starts hours after the push has its full time.
  const isPlausible = (time: number): boolean => time <= now + timeout;
  const starts = counted.map(({ startedAt = 0 }) => startedAt).filter(isPlausible);
  const overdue = now >= Math.max(since, ...starts) + timeout;

  const blockedBy = (obstacle: Obstacle): CheckVerdict | undefined => {
    const held = settled.filter((check) => check.obstacle === obstacle);
    return held.length > 0 ? { kind: "blocked", obstacle, checks: held } : undefined;
  };
  const failed = settled.filter((check) => check.state === "failed");
  const failure: CheckVerdict | undefined =
    failed.length > 0 ? { kind: "failed", checks: failed, othersRunning: running.length > 0 && !overdue } : undefined;
  // Jobs that did not start come first, since a job that sums up the others then fails for that alone.
  const trouble = blockedBy("not_started") ?? failure ?? blockedBy("broken_workflow") ?? blockedBy("approval");
  if (trouble) return trouble;

  const until = since + settings.ci_grace_seconds * 1000;
  const absent = required.filter((name) => !counted.some((check) => check.name === name));
  const mayBeHidden = absent.length > 0 && checks.some((check) => check.unreadable);
  if (mayBeHidden && running.length === 0 && now >= until) return { kind: "unreadable", names: absent };
  const visible = [...new Set([...running.map((check) => check.name), ...absent])].sort();
  const hidden = counted.filter((check) => check.unreadable && check.state === "pending");
  const names = visible.length > 0 ? visible : hidden.map(({ name }) => `${name} (unfinished or failing)`);
  if (names.length > 0) return { kind: overdue ? "overdue" : "pending", names };

  if (required.length === 0 && now < until) return { kind: "grace", until };
  const checked = settings.check_command !== undefined || counted.some((check) => check.state === "passed");
  return { kind: checked ? "passed" : "unchecked" };
}

/** `ignore_checks` names checks, and whole workflows by their name or path. A required check always counts. */
function countedChecks(checks: readonly Check[], required: readonly string[], ignored: readonly string[]): Check[] {
  const isIgnoredWorkflow = ({ workflow }: Check): boolean =>
    workflow !== undefined && (ignored.includes(workflow.name) || ignored.includes(workflow.path));
  const counts = (check: Check): boolean =>
    required.includes(check.name) || !(ignored.includes(check.name) || isIgnoredWorkflow(check));

  return checks.flatMap((check) => {
    if (counts(check)) return [check];
    const { workflow } = check;
    if (!workflow || isIgnoredWorkflow(check) || check.state !== "pending" || check.obstacle) return [];
    // An ignored job keeps its workflow unfinished, and one that counts may have more jobs to come.
    const matters = checks.some((other) => other.workflow?.path === workflow.path && counts(other));
    return matters ? [{ ...check, name: workflow.name }] : [];
  });
}
