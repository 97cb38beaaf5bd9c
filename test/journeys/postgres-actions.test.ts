import { expect, onTestFinished, test } from "vitest";
import { inActions } from "../support/actions-runner.ts";
import { postgresMissing, startPostgres } from "../support/postgres.ts";

test.skipIf(postgresMissing)("with database_url, jobs need no key and put nothing in the cache", async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const secrets = { HYDRAFLOW_DATABASE_URL: await postgres.createDatabase() };
  const { github, job, file, cache, roles, merged } = await inActions({ secrets, settings: { merge: "manual" } });
  await file();
  await job();
  await github.maintainer.comment(1, "/approve");

  expect(await job()).toMatchObject({ failed: false });
  expect([merged(), cache, roles()]).toEqual([true, [], ["triage", "plan", "implement", "review"]]);
});
