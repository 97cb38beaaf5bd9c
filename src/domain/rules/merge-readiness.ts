import type { Check } from "../pull-request.ts";
import type { Settings } from "../settings.ts";

export interface CheckFacts {
  checks: readonly Check[];
  required: readonly string[];
  /** Failed checks that have been started again, and whose new run may not show yet. */
  rerunning: readonly string[];
  /** When the commit was pushed, or its checks were last started again. */
  since: number;
  now: number;
}

export type CheckVerdict =
  | { kind: "passed" }
  | { kind: "failed"; checks: readonly Check[]; othersRunning: boolean }
  | { kind: "pending"; names: readonly string[] }
  /** Checks may yet appear. */
  | { kind: "grace"; until: number }
  | { kind: "overdue"; names: readonly string[] }
  /** Neither `check_command` nor the forge has checked it. */
  | { kind: "unchecked" };

/** What a remote forge's checks say of one commit, on which `check_command`, where set, has passed. */
export function judgeChecks({ checks, required, rerunning, since, now }: CheckFacts, settings: Settings): CheckVerdict {
  const counted = checks.filter(({ name }) => required.includes(name) || !settings.ignore_checks.includes(name));
  const overdue = now >= since + settings.ci_timeout_minutes * 60_000;
  const again = (check: Check): boolean => check.state === "failed" && rerunning.includes(check.id) && !overdue;

  const failed = counted.filter((check) => check.state === "failed" && !again(check));
  const running = counted.filter((check) => check.state === "pending" || again(check)).map((check) => check.name);
  if (failed.length > 0) return { kind: "failed", checks: failed, othersRunning: running.length > 0 && !overdue };

  const absent = required.filter((name) => !counted.some((check) => check.name === name));
  const names = [...new Set([...running, ...absent])].sort();
  if (names.length > 0) return { kind: overdue ? "overdue" : "pending", names };

  const until = since + settings.ci_grace_seconds * 1000;
  if (required.length === 0 && now < until) return { kind: "grace", until };
  const checked = settings.check_command !== undefined || counted.some((check) => check.state === "passed");
  return { kind: checked ? "passed" : "unchecked" };
}
