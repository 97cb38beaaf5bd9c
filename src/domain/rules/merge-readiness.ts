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
  | { kind: "blocked"; obstacle: Exclude<Obstacle, "doubt">; checks: readonly Check[]; othersRunning: boolean }
  /** Only a person can tell whether these matter. All else has passed, but for the `overdue` names. */
  | { kind: "doubtful"; checks: readonly Check[]; overdue: readonly string[] }
  /** These required checks have not appeared, and the credentials may be unable to see them. */
  | { kind: "unreadable"; names: readonly string[] }
  | { kind: "pending"; names: readonly string[] }
  /** Checks may yet appear. */
  | { kind: "grace"; until: number }
  | { kind: "overdue"; names: readonly string[] }
  /** Neither `check_command` nor the forge has checked it. */
  | { kind: "unchecked" };

/** GitHub ends a job on its own runners after six hours. */
const LONGEST_JOB_MS = 21_600_000;

/** `forIgnoredJob` marks a run that is waited for in the place of a job that does not count. */
type Counted = Check & { forIgnoredJob?: true };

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
  const starts = running.map(({ startedAt = 0 }) => startedAt).filter(isPlausible);
  // A job may be ignored because it is slow, so nobody is asked while it can still end by itself.
  const onlyIgnored = running.length > 0 && running.every((check) => check.forIgnoredJob);
  const overdue = now >= Math.max(since, ...starts) + Math.max(timeout, onlyIgnored ? LONGEST_JOB_MS : 0);
  const othersRunning = running.length > 0 && !overdue;

  const failed = settled.filter((check) => check.state === "failed");
  if (failed.length > 0) return { kind: "failed", checks: failed, othersRunning };
  for (const obstacle of ["no_runner", "not_started", "broken_workflow", "approval"] as const) {
    const held = settled.filter((check) => check.obstacle === obstacle);
    if (held.length > 0) return { kind: "blocked", obstacle, checks: held, othersRunning };
  }

  const until = since + settings.ci_grace_seconds * 1000;
  const absent = required.filter((name) => !counted.some((check) => check.name === name));
  const mayBeHidden = absent.length > 0 && checks.some((check) => check.unreadable);
  if (mayBeHidden && running.length === 0 && now >= until) return { kind: "unreadable", names: absent };
  const visible = [...new Set([...running.map((check) => check.name), ...absent])].sort();
  const hidden = counted.filter((check) => check.unreadable && check.state === "pending");
  const names = visible.length > 0 ? visible : hidden.map(({ name }) => `${name} (unfinished or failing)`);
  if (names.length > 0 && !overdue) return { kind: "pending", names };
  if (names.length === 0 && required.length === 0 && now < until) return { kind: "grace", until };

  // A doubt comes last, since the answer to it lets the change merge.
  const doubts = settled.filter((check) => check.obstacle === "doubt");
  if (doubts.length > 0) return { kind: "doubtful", checks: doubts, overdue: names };
  if (names.length > 0) return { kind: "overdue", names };
  const checked = settings.check_command !== undefined || counted.some((check) => check.state === "passed");
  return { kind: checked ? "passed" : "unchecked" };
}

/** For branch protection. A doubt is put to a person before that, and must not block the merge once they have approved. */
export function meetsRequirement({ state, obstacle }: Check): boolean {
  return state === "passed" || state === "skipped" || obstacle === "doubt";
}

/** `ignore_checks` names checks, and whole workflows by their path. A required check always counts. */
function countedChecks(checks: readonly Check[], required: readonly string[], ignored: readonly string[]): Counted[] {
  return checks.flatMap((check): Counted[] => {
    const { name, workflow, isRun, state, obstacle } = check;
    if (!isRun && required.includes(name)) return [check];
    if (workflow && ignored.includes(workflow.path)) return [];
    if (isRun || !ignored.includes(name)) return [check];

    // An ignored job keeps its run unfinished, and a job that needs it does not show until it has ended.
    if (!workflow || state !== "pending") return [];
    const run = { ...check, name: workflow.name };
    if (obstacle === undefined) return [{ ...run, forIgnoredJob: true }];
    const reason = `Its ignored job ${name} awaits approval, and jobs that count may follow that.`;
    return obstacle === "approval" ? [{ ...run, obstacle: "doubt", reason }] : [];
  });
}
