import { setImmediate } from "node:timers/promises";
import { factsOf, type IssueFacts } from "../../domain/report/facts.ts";
import { periodOf } from "../../domain/report/period.ts";
import { buildReport, type Report as Figures } from "../../domain/report/report.ts";
import type { Project } from "../wiring/project.ts";

export type Report = { repo: string } & Figures;

const JOURNALS_IN_A_TURN = 20;

/** Holds one journal at a time, and reads none that finished before the period. */
export async function report({ name: repo, store, settings, clock }: Project, days: number): Promise<Report> {
  const period = periodOf(days, clock.now());
  const facts: IssueFacts[] = [];
  for (const [index, issue] of (await store.journals.summaries(repo, period.since)).entries()) {
    facts.push(...factsOf(await store.journals.read(issue)));
    // SQLite's reads never yield, and the pipeline shares this process.
    if (index % JOURNALS_IN_A_TURN === 0) await setImmediate();
  }
  return { repo, ...buildReport(facts, period, settings) };
}
