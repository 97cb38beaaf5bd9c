import type { Suspect } from "../journal/values.ts";
import { endOfOutput } from "../network.ts";
import type { Check } from "../pull-request.ts";
import type { BaseVerdict } from "../records.ts";
import { firstFew, oneLine } from "../text/format.ts";
import { isAhead } from "./decide.ts";
import type { Outcome } from "./outcome.ts";
import { scopes } from "./problems.ts";
import { DAY_MS } from "./spending.ts";

/** Whether the base was found red so recently that it is not worth checking again yet. */
export function isStillRed(verdict: BaseVerdict | undefined, now: number): boolean {
  return verdict?.passed === false && isAhead(verdict.recheckAt, now, DAY_MS);
}

interface RedBase {
  branch: string;
  /** Completes "The base …". */
  failure: string;
  /** What the failing check printed. */
  output?: string;
  suspects: Suspect[];
}

export function waitForBase(repo: string, red: RedBase): Outcome {
  const meanwhile =
    "The work is kept, and goes on by itself once the base passes. `/resume` lets the implementer try anyway.";
  const problem = {
    for: "base",
    scope: scopes.base(repo, red.branch),
    needsPerson: true,
    suspects: red.suspects,
  } as const;
  return { kind: "wait", wait: { for: "base", detail: describeRedBase(red, meanwhile), problem } };
}

export function describeRedBase({ branch, failure, output = "", suspects }: RedBase, meanwhile?: string): string {
  const names = suspects.map(({ number, title }) => `#${number} (${oneLine(title, 60)})`);
  const sentences = [
    `The base, ${branch}, ${failure}.`,
    names.length > 0 &&
      `The last to merge before it failed ${names.length > 1 ? "were" : "was"} ${firstFew(names, 8)}.`,
    names.length > 0
      ? "Comment `/revert` on an issue that is the cause, or else mend the base."
      : "Mend it, or file an issue that does.",
    meanwhile,
    output.trim() !== "" && `The output ends: ${endOfOutput(output, 300)}`,
  ];
  return sentences.filter(Boolean).join(" ");
}

export interface BaseChecks {
  /** The forge's checks on the base's tip, and on the commit of the base that the change was built on. */
  onTip: readonly Check[];
  onFork: readonly Check[];
  /** The names of the checks for which the change has already waited for the base. */
  waitedFor: readonly string[];
}

export type Blame =
  | { on: "change"; checks: readonly Check[] }
  /** `checks` are the tip's. */
  | { on: "base"; checks: readonly Check[] }
  /** The base's checks are still running. */
  | { on: "undecided" }
  /** The base was at fault, and no longer fails. */
  | { on: "old_base" };

/** Whose fault it is that these checks of the forge fail on a pull request. */
export function blameChecks(failed: readonly Check[], { onTip, onFork, waitedFor }: BaseChecks): Blame {
  const isIn = (checks: readonly Check[], state: Check["state"]) => (check: Check) =>
    checks.some((other) => other.state === state && isSameJob(check, other));
  const wasRed = (check: Check): boolean => isIn(onFork, "failed")(check) || waitedFor.includes(check.name);
  // A busy base always has checks running, so they are waited for only where nothing else tells.
  const mayBeRed = (check: Check): boolean =>
    isIn(onFork, "pending")(check) ||
    (isIn(onTip, "pending")(check) && (wasRed(check) || !isIn(onFork, "passed")(check)));

  const own = failed.filter((check) => !isIn(onTip, "failed")(check) && !wasRed(check) && !mayBeRed(check));
  if (own.length > 0) return { on: "change", checks: own };
  const red = onTip.filter((check) => check.state === "failed" && isIn(failed, "failed")(check));
  if (red.length > 0) return { on: "base", checks: red };
  return { on: failed.some(mayBeRed) ? "undecided" : "old_base" };
}

/** What one commit of the base says of this job. Nothing, if the job was skipped there or could not start. */
export function resultsOf(job: Check, checks: readonly Check[]): Check[] {
  const ofWorkflow = checks.filter(({ workflow }) => workflow && workflow.path === job.workflow?.path);
  // Some repositories run the same jobs from one workflow for pull requests, and from another for the base.
  const candidates = (ofWorkflow.length > 0 ? ofWorkflow : checks).filter(
    ({ state, obstacle }) => state !== "skipped" && !obstacle,
  );
  const results = candidates.filter((check) => isSameJob(job, check));
  if (results.length > 0) return results;
  // A job that needs another has no check until that one has finished.
  const unfinished = candidates.find((check) => check.state === "pending" && ofWorkflow.includes(check));
  return unfinished ? [{ ...unfinished, name: job.name }] : [];
}

/** Gitea ends a check's name with its event, and some services with `/pr`, so one job has two names. */
function isSameJob(one: Check, other: Check): boolean {
  const event = / \((push|pull_request\w*)\)$|\/(pr|push|branch|pr-merge|pr-head)$/;
  return one.name.replace(event, "") === other.name.replace(event, "");
}
