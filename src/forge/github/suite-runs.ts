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
  const suites = all.filter(({ app }) => app?.slug === ACTIONS_APP).sort((one, other) => other.id - one.id);
  const namesIn = ({ id }: Suite): string[] =>
    reports.filter(({ run }) => run === `suite:${id}`).map(({ name }) => name);

  // Two workflows with the same jobs start together, whereas a repeat follows the run that it replaces, or cancels it.
  const repeats = (later: Suite, earlier: Suite): boolean => {
    const names = namesIn(earlier);
    const follows = names.length > 0 && (earlier.updated_at ?? Infinity) < (later.created_at ?? 0);
    return (follows || earlier.conclusion === "cancelled") && names.every((name) => namesIn(later).includes(name));
  };

  return suites.map((suite) => {
    const newest = suites.find((later) => later.id > suite.id && repeats(later, suite)) ?? suite;
    const isOwn = OWN_JOBS.every((name) => namesIn(newest).includes(name));
    return {
      ...{ id: `suite:${suite.id}`, order: suite.id, name: "GitHub Actions", event: "" },
      ...{ result: resultOf(suite), startedAt: suite.created_at },
      path: isOwn ? ACTIONS_WORKFLOW : `of check suite ${newest.id}`,
    };
  });
}
