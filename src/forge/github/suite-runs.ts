import { ACTIONS_WORKFLOW } from "../../domain/forges.ts";
import type { CheckReport, WorkflowRun } from "../../domain/rules/ci.ts";
import { ACTIONS_APP, resultOf, type Suite } from "./ci-schemas.ts";

/** The jobs of the workflow that `init --actions` writes. */
const OWN_JOBS = ["wake", "work"];

/**
 * Workflow runs, for a token that cannot list them. Each has a suite, which has its state but does not name its workflow.
 * Other Apps' suites are left out, since they stay queued for ever where the App writes no check.
 */
export function runsOfSuites(all: readonly Suite[], reports: readonly CheckReport[]): WorkflowRun[] {
  const suites = all.filter(({ app }) => app?.slug === ACTIONS_APP);
  const namesIn = ({ id }: Suite): string[] =>
    reports.filter(({ run }) => run === `suite:${id}`).map(({ name }) => name);

  // Two workflows with the same jobs start together, whereas a repeat follows the run that it replaces, or cancels it.
  const mayRepeat = (other: Suite, suite: Suite): boolean => {
    if (suite.status !== "completed" || ["cancelled", "skipped"].includes(resultOf(other))) return false;
    const names = namesIn(suite);
    const follows = names.length > 0 && (suite.updated_at ?? Infinity) < (other.created_at ?? 0);
    return (follows || suite.conclusion === "cancelled") && names.every((name) => namesIn(other).includes(name));
  };

  return suites.map((suite) => ({
    ...{ id: `suite:${suite.id}`, order: suite.id, name: "GitHub Actions", event: "" },
    ...{ result: resultOf(suite), startedAt: suite.created_at },
    path: OWN_JOBS.every((name) => namesIn(suite).includes(name)) ? ACTIONS_WORKFLOW : `of check suite ${suite.id}`,
    maybeRepeated: suites.some((other) => mayRepeat(other, suite)),
  }));
}
