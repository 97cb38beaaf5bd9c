import type { Settings } from "../../domain/settings.ts";
import { CheckSlots } from "../../pipeline/checks/slots.ts";
import type { Limits } from "../../ports/scheduler.ts";
import type { Installation } from "./installation.ts";

// How much a process does at once, as its settings now stand. The top level's limits hold beside each repository's.

/** A lease makes merges take turns. The second slot lets one begin while the last is still tidying up. */
const MERGE_SLOTS = 2;

export function jobLimitsOf({ settings, projects }: Installation, isClosed: (repo: string) => boolean): Limits {
  return {
    ...limitsOf(settings, MERGE_SLOTS * Math.min(projects.length, settings.max_concurrent_runs)),
    repos: new Map(
      projects.map(({ name, settings: own }) => [name, { ...limitsOf(own, MERGE_SLOTS), closed: isClosed(name) }]),
    ),
  };
}

function limitsOf(settings: Settings, merge: number): Limits {
  const { max_triagers: triage, max_planners: plan, max_workers: implement, max_reviewers: review } = settings;
  return { lanes: { triage, plan, implement, review, merge }, runs: settings.max_concurrent_runs };
}

export function checkSlotsOf({ settings: top, projects }: Installation): CheckSlots {
  return new CheckSlots((repo) => {
    const settings = projects.find(({ name }) => name === repo)?.settings ?? top;
    return settings.max_concurrent_checks ?? settings.max_concurrent_runs;
  });
}
