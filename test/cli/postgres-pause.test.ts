import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lastStore } from "../../src/app/wiring/last-store.ts";
import { startGitHub } from "../support/github/index.ts";
import { postgresMissing, query, startPostgres } from "../support/postgres.ts";
import { createWorld, eventually } from "../support/world.ts";
import { scratchProject } from "./support.ts";

async function fleetDatabase() {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const url = await postgres.createDatabase();
  return { url, isPaused: async () => (await query(url, "select scope from pauses")).length > 0 };
}

test.skipIf(postgresMissing)("a fleet is paused and resumed wherever broken settings name its database", async () => {
  const { url, isPaused } = await fleetDatabase();
  const cases: [files: Record<string, string>, env?: Record<string, string>][] = [
    [{ "hydraflow.yaml": `agent: [\ndatabase_url: ${url} # shared\n` }],
    [{ "hydraflow.yaml": `max_wrokers: 2\ndatabase_url: >-\n  ${url}\n` }],
    [{ "hydraflow.yaml": `{"database_url": "${url}", "agent": {` }],
    [{ "hydraflow.yaml": "database_url: [", ".env": `HYDRAFLOW_MERGE\nHYDRAFLOW_DATABASE_URL=${url}` }],
    [{ ".env": 'HYDRAFLOW_DATABASE_URL="' }, { HYDRAFLOW_DATABASE_URL: url }],
  ];
  for (const [files, env] of cases) {
    const { cwd, text } = scratchProject();
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
    await text(["pause"], { env });
    expect(await isPaused()).toBe(true);
    await text(["resume"], { env });
    expect(await isPaused()).toBe(false);
  }
});

test.skipIf(postgresMissing)("pause refuses once the file has lost the database that run works on", async () => {
  const { url, isPaused } = await fleetDatabase();
  const world = await createWorld({ remote: await startGitHub(), settings: { database_url: url } });
  const refused = { exitCode: 2, stdout: "", stderr: expect.stringContaining("was started on Postgres at 127.0.0.1") };
  const { stop } = await world.serve();
  // The link is printed just before the store is recorded.
  await eventually(() => expect(lastStore(world.home)).toBeDefined());
  writeFileSync(world.configFile, "");
  expect(await world.cli("pause")).toMatchObject(refused);

  await stop();
  for (const content of ["agent: [", `agent: [\ndatabase_url: ${url.slice(0, -2)}`]) {
    writeFileSync(world.configFile, content);
    expect(await world.cli("pause")).toMatchObject(refused);
  }
  writeFileSync(world.configFile, `agent: [\ndatabase_url: ${url}`);
  expect((await world.cli("pause")).exitCode).toBe(0);
  expect(await isPaused()).toBe(true);
});
