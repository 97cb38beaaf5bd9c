import { type Fleet, mergesPerHour } from "./scale-model.ts";
import type { Scenario } from "./scenario.ts";

const SEED = 1;
const BATCHES = [1, 8, 32];
const FAILURE_RATES = [0, 0.02, 0.1];
const LARGE = { workers: 100, suiteMinutes: 10, openPullRequests: 200 };

const shown = (rate: number) => rate.toFixed(rate < 9.95 ? 1 : 0);

/** A row of a table in docs/operations.md: a cell for each failure rate, and in it a figure for each size of batch. */
async function row(heading: string, fleet: Omit<Fleet, "failureRate" | "mergeBatch">) {
  const cells = [heading];
  for (const failureRate of FAILURE_RATES) {
    const rates = [];
    for (const mergeBatch of BATCHES) rates.push(await mergesPerHour({ ...fleet, failureRate, mergeBatch }, SEED));
    cells.push(rates.map(shown).join(" / "));
  }
  return `| ${cells.join(" | ")} |`;
}

export const scale: Scenario = {
  name: "scale",
  about: `Merges an hour into one base, by simulation. Columns are failure rates of ${FAILURE_RATES.join(", ")}, each with merge_batch ${BATCHES.join(" / ")}`,
  async run() {
    const byFleet = [];
    for (const suiteMinutes of [3, 10, 30]) {
      for (const workers of [4, 20, 100]) {
        byFleet.push(await row(`${suiteMinutes} min | ${workers}`, { ...LARGE, suiteMinutes, workers }));
      }
    }
    const byLimit = [];
    for (const openPullRequests of [10, 30, 100]) {
      byLimit.push(await row(`${openPullRequests}`, { ...LARGE, openPullRequests }));
    }
    return [
      { what: "by suite and workers, with max_open_pull_requests", value: LARGE.openPullRequests, details: byFleet },
      {
        what: `by max_open_pull_requests, with a suite of ${LARGE.suiteMinutes} min, and workers`,
        value: LARGE.workers,
        details: byLimit,
      },
    ];
  },
};
