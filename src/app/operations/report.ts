import { setImmediate } from "node:timers/promises";
import type { IssueRef } from "../../domain/issue.ts";
import { factsOf, type IssueFacts } from "../../domain/report/facts.ts";
import { periodOf } from "../../domain/report/period.ts";
import { buildReport, type Report as Figures, type Spending, spendingOf } from "../../domain/report/report.ts";
import { dayOf } from "../../domain/rules/spending.ts";
import type { Store } from "../../ports/store.ts";
import type { Installation } from "../wiring/installation.ts";
import type { Project } from "../wiring/project.ts";

export type Report = { repo: string } & Figures;

const JOURNALS_IN_A_TURN = 20;

/** Reads no journal that finished before the period. */
export async function report({ name: repo, store, settings, clock }: Project, days: number): Promise<Report> {
  const period = periodOf(days, clock.now());
  const facts = await readFacts(store, await store.journals.summaries(repo, period.since));
  const previews = await store.previewRuns.list({ start: period.since, end: dayOf(clock.now()).end }, repo);
  return { repo, ...buildReport(facts, period, settings, previews) };
}

/** What previews have cost today, which no issue's own cost shows. */
export async function previewsToday({ store, projects, clock }: Installation): Promise<Spending> {
  const runs = await Promise.all(projects.map(({ name }) => store.previewRuns.list(dayOf(clock.now()), name)));
  return spendingOf(runs.flat());
}

/** Holds one journal at a time. */
export async function readFacts(store: Store, issues: readonly IssueRef[]): Promise<IssueFacts[]> {
  const facts: IssueFacts[] = [];
  for (const [index, issue] of issues.entries()) {
    facts.push(...factsOf(await store.journals.read(issue)));
    // SQLite's reads never yield, and the pipeline shares this process.
    if (index % JOURNALS_IN_A_TURN === 0) await setImmediate();
  }
  return facts;
}
