import { roleSchema } from "../../domain/answers.ts";
import type { Summary } from "../../domain/journal/summary.ts";
import { HOLD_CAUSES, WAIT_CAUSES } from "../../domain/journal/values.ts";
import { sumOf } from "../../domain/report/statistics.ts";
import { STAGES } from "../../domain/rules/stages.ts";
import type { SummaryRow } from "../../ports/store.ts";
import type { Project } from "../wiring/project.ts";
import { type Pauses, pausesOf } from "./board.ts";

/** Every stage, cause and role has a count, so that no series comes and goes. */
export interface Metrics extends Pauses {
  repo: string;
  byStage: Record<string, number>;
  byCause: Record<string, number>;
  inFlightByRole: Record<string, number>;
  runs: number;
  costUsd: number;
  unpricedTokens: number;
}

type Tally = Pick<Summary, "stage" | "runs" | "costUsd" | "unpricedTokens">;

/** A summary is stored a moment after the time that it bears. */
const OVERLAP_MS = 60_000;

/** The first reading loads every summary. Later ones load only the unfinished and the newly finished. */
export function createMeter(project: Project): () => Promise<Metrics> {
  const { name: repo, store, clock } = project;
  const tallies = new Map<number, Tally>();
  let unfinished: readonly SummaryRow[] = [];
  let since = 0;

  async function catchUp(): Promise<void> {
    const now = clock.now();
    const rows = [...(await store.journals.summaries(repo, since))];
    // One that the forge was slow to close bears a time from before the last reading.
    const listed = new Set(rows.map(({ number }) => number));
    for (const issue of unfinished.filter(({ number }) => !listed.has(number))) {
      const row = await store.journals.summary(issue);
      if (row) rows.push(row);
    }
    for (const { number, state, stage, runs, costUsd, unpricedTokens } of rows) {
      tallies.set(number, {
        stage: state === "open" || stage === "merged" ? stage : null,
        runs,
        costUsd,
        unpricedTokens,
      });
    }
    unfinished = rows.filter(({ finishedAt }) => finishedAt === null);
    since = now - OVERLAP_MS;
  }

  return async () => {
    await catchUp();
    const all = [...tallies.values()];
    return {
      repo,
      ...(await pausesOf(project)),
      byStage: countBy(STAGES, all, ({ stage }) => stage),
      byCause: countBy([...HOLD_CAUSES, ...WAIT_CAUSES], unfinished, ({ waiting }) => waiting?.for),
      inFlightByRole: countBy(roleSchema.options, unfinished, ({ activity }) => activity?.what),
      runs: sumOf(all.map(({ runs }) => runs)),
      costUsd: sumOf(all.flatMap(({ costUsd }) => costUsd ?? [])),
      unpricedTokens: sumOf(all.map(({ unpricedTokens }) => unpricedTokens)),
    };
  };
}

function countBy<Item>(
  keys: readonly string[],
  items: readonly Item[],
  keyOf: (item: Item) => string | null | undefined,
): Record<string, number> {
  return Object.fromEntries(keys.map((key) => [key, items.filter((item) => keyOf(item) === key).length]));
}
