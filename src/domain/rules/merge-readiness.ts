import type { Check, Obstacle } from "../pull-request.ts";
import type { Settings } from "../settings.ts";

/** By a workflow's path, the names that its file gives the jobs with `needs`. */
export type LateJobs = ReadonlyMap<string, readonly string[]>;

export interface CheckFacts {
  /** From `currentChecks`. */
  checks: readonly Check[];
  required: readonly string[];
  lateJobs?: LateJobs;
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

/** Whether CI is finished and green on one commit, on which `check_command`, where set, has passed. */
export function judgeChecks(facts: CheckFacts, settings: Settings): CheckVerdict {
  const { checks, required, rerunning, since, now } = facts;
  const counted = countedChecks(facts, settings.ignore_checks);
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
  const overdue = now >= Math.max(since, ...starts) + timeout;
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
function countedChecks({ checks, required, lateJobs }: CheckFacts, ignored: readonly string[]): Check[] {
  return checks.flatMap((check) => {
    const { name, workflow, isRun, state } = check;
    if (!isRun && required.includes(name)) return [check];
    if (workflow && ignored.includes(workflow.path)) return [];
    if (isRun || !ignored.includes(name)) return [check];

    // An ignored job is waited for only in the place of one that counts, and has yet to show.
    if (!workflow || state !== "pending") return [];
    const known = [
      ...ignored,
      ...checks.flatMap((other) => (other.workflow?.path === workflow.path ? other.name : [])),
    ];
    const toCome = lateJobs?.get(workflow.path)?.find((job) => !known.some((shown) => isNameOf(job, shown)));
    return toCome === undefined ? [] : [{ ...check, name: `${toCome} (after ${name})` }];
  });
}

/** A job's checks add their matrix values or called jobs to its name, and fill in its expressions. */
function isNameOf(job: string, check: string): boolean {
  const [fixed = "", ...expressions] = job.split("${{");
  if (expressions.length > 0) return fixed !== "" && check.startsWith(fixed);
  return check === job || check.startsWith(`${job} (`) || check.startsWith(`${job} / `);
}
