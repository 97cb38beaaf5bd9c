import { rmSync } from "node:fs";
import { createFleet, until } from "../test/fleet/machines.ts";
import { hostRepository } from "../test/support/github/hosted.ts";
import { startServer } from "../test/support/github/server.ts";
import { type PostgresServer, query, startPostgres } from "../test/support/postgres.ts";
import { POSTGRES, provide } from "../test/support/programs.ts";
import { SLOW_CHECK } from "./local-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

const AGENT_SECONDS = 6;
/** At the end, fewer issues are left than workers. Enough issues keep that from hiding the steady rate. */
const ISSUES = { one: 3, four: 24 };

/** From the start of the first run to the last merge, by the journal. */
async function issuesPerHour(postgres: PostgresServer, workers: number, issues: number, settings: object) {
  const github = await startServer();
  const fleet = await createFleet(hostRepository(github), await postgres.createDatabase(), AGENT_SECONDS, {
    max_concurrent_runs: 1,
    ...settings,
  });
  try {
    await fleet.file(issues);
    await Promise.all(Array.from({ length: workers - 1 }, (_, index) => fleet.start(`worker-${index}`)));
    await fleet.start("watcher");
    const merged = async () => Number(await fleet.remote.inspect("rev-list", "--count", "main")) - 1;
    await until("every issue has finished", async () => (await fleet.finished()).length === issues, 600_000);
    if ((await merged()) !== issues) throw new Error(`Only ${await merged()} of ${issues} issues merged.`);
    const [{ ms }] = await query(
      fleet.url,
      `select (select max(finished_at) from summaries)::float8 - min(at) as ms
       from entries where event::json ->> 'type' = 'run_started'`,
    );
    return (issues * 3_600_000) / ms;
  } finally {
    await fleet.stop();
    await github.close();
    rmSync(fleet.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function fourAgainstOne(target: number, settings: object = {}): Promise<Measurement[]> {
  const missing = await provide(POSTGRES);
  if (missing) throw new Error(`Postgres is needed: ${missing}.`);
  const postgres = await startPostgres();
  try {
    const one = await issuesPerHour(postgres, 1, ISSUES.one, settings);
    const four = await issuesPerHour(postgres, 4, ISSUES.four, settings);
    return [
      { what: "issues an hour with one", value: Math.round(one) },
      { what: "issues an hour with four", value: Math.round(four) },
      {
        what: "time for each issue with four, as a percentage of that with one",
        value: Math.ceil((1000 * one) / four) / 10,
        atMost: Math.floor(1000 / target) / 10,
        details: [`${(four / one).toFixed(2)} times the throughput, where the target is ${target}`],
      },
    ];
  } finally {
    await postgres.stop();
  }
}

export const fleet: Scenario = {
  name: "fleet",
  about: `One process and four on Postgres and the GitHub stand-in, with one slot each and agents that sleep ${AGENT_SECONDS} s a run`,
  run: () => fourAgainstOne(3.5),
};

export const fleetTrain: Scenario = {
  name: "fleet-train",
  about: "The same with a check that sleeps 3 s, and merge_batch 8",
  run: () => fourAgainstOne(3, { check_command: SLOW_CHECK, merge_batch: 8 }),
};
