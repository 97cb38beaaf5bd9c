import { expect, onTestFinished, test } from "vitest";
import { gatewayTo } from "../support/gateway.ts";
import { giteaMissing, giteaServer } from "../support/gitea.ts";
import { startGitHub } from "../support/github/index.ts";
import { postgresMissing, startPostgres } from "../support/postgres.ts";
import { createWorld, eventually } from "../support/world.ts";
import { FEWEST_ISSUES, fleetTest } from "./fleet-test.ts";

test.skipIf(giteaMissing || postgresMissing)(
  "every issue merges once though a worker is killed, one is frozen, one drains and Postgres restarts",
  async () => {
    const [gitea, postgres] = [giteaServer(), await startPostgres()];
    onTestFinished(() => postgres.stop());
    expect(await fleetTest({ gitea, postgres }, FEWEST_ISSUES)).toEqual([]);
  },
  400_000,
);

test.skipIf(postgresMissing)("a fleet refuses the local forge, and says why", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const world = await createWorld({ env: { HYDRAFLOW_DATABASE_URL: await postgres.createDatabase() } });
  for (const args of [["run", "--until-idle"], ["worker"]]) {
    expect(await world.cli(...args)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/local forge.*workers cannot reach/),
    });
  }
});

test("a worker with no database says what to set", async () => {
  const world = await createWorld();
  expect(await world.cli("worker")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("database_url") });
});

// The limit is less than a request's time-out.
test.skipIf(postgresMissing)(
  "a worker stops on SIGTERM while its first request hangs",
  { timeout: 55_000 },
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const { gateway, remote } = await gatewayTo(await startGitHub());
    gateway.fault = () => "hang";
    const worker = (await createWorld({ remote, settings: { database_url: await postgres.createDatabase() } })).cli(
      "worker",
    );
    onTestFinished(() => void worker.kill("SIGKILL"));
    await eventually(() => expect(gateway.hung).not.toEqual([]));
    process.kill(worker.pid as number, "SIGTERM");
    expect(await worker).toMatchObject({ exitCode: 0 });
  },
);
