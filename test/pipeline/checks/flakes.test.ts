import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { report } from "../../../src/app/operations/report.ts";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";

/** A command that fails on a change for its first `times` runs. */
const failing = (folder: string, times: number) =>
  `test ! -e issue-1.txt || { echo x >> ${folder}/runs; echo "socket hang up"; test $(wc -l < ${folder}/runs) -gt ${times}; }`;

test("a check that passes on a rerun costs no run, and is shown as flaky to the reviewer and in the report", async () => {
  const world = await createWorld();
  world.configure({ check_command: failing(world.folder, 1) });
  await world.file();
  await world.run();

  expect([await world.stage(), world.roles()]).toEqual(["merged", ["triage", "plan", "implement", "review"]]);
  expect(world.prompt("review")).toMatch(/The check is flaky[\s\S]*\nsocket hang up/);
  expect((await report(await world.project(), 7)).flaky_checks).toEqual([
    { check: "check_command", flakes: 1, issues: 1 },
  ]);
});

test.each([
  { max_ci_reruns: 0, failures: 1, runs: 2 },
  { max_ci_reruns: 1, failures: 2, runs: 2 },
  { max_ci_reruns: 3, failures: 3, runs: 1 },
])(
  "with max_ci_reruns $max_ci_reruns, $failures failures take $runs implement runs",
  async ({ max_ci_reruns, failures, runs }) => {
    const world = await createWorld();
    world.configure({ check_command: failing(world.folder, failures), max_ci_reruns });
    await world.file();
    await world.run();

    expect([await world.stage(), world.callsOf("implement").length]).toEqual(["merged", runs]);
  },
);

test("a setup_command that fails once in a check costs no run", async () => {
  const world = await createGitWorld();
  world.configure({ setup_command: failing(world.folder, 1), check_command: "true" });
  await world.file();
  await world.run();

  expect([await world.stage(), world.callsOf("implement").length]).toEqual(["merged", 1]);
});

test("8 sound changes whose tests all need one port take 8 implement runs, and merge", async () => {
  const world = await createGitWorld();
  const [port, clashes] = [join(world.folder, "port"), join(world.folder, "clashes")];
  // The first holder waits for a clash, so that there is one however the checks are timed.
  const hold = `for i in $(seq 300); do test -e ${clashes} && break; sleep 0.1; done; sleep 0.1; rmdir ${port}`;
  world.configure({ check_command: `mkdir ${port} || { touch ${clashes}; exit 1; }; ${hold}`, max_workers: 4 });
  for (let count = 0; count < 8; count++) await world.file();
  await world.run();

  expect(existsSync(clashes)).toBe(true);
  expect(world.calls.filter(({ role }) => role === "implement")).toHaveLength(8);
  expect((await world.statuses()).map(({ stage }) => stage)).toEqual(Array(8).fill("merged"));
});

test("a long check keeps no agent's slot, and max_concurrent_checks bounds the checks", async () => {
  const world = await createGitWorld();
  const [started, go] = [join(world.folder, "started"), join(world.folder, "go")];
  const check_command = `echo $ISSUE_NUMBER >> ${started}; until test -e ${go}; do sleep 0.05; done`;
  world.configure({ check_command, max_concurrent_runs: 1, max_concurrent_checks: 2 });
  for (let count = 0; count < 4; count++) await world.file();
  const running = world.start();

  await world.until(async () => {
    expect((await world.explain(4)).cost_by_role.at(-1)).toMatchObject({ role: "implement", cost_usd: 0.1 });
    expect(readFileSync(started, "utf8").trim().split("\n").sort()).toEqual(["1", "2"]);
  });
  writeFileSync(go, "");
  await world.until(async () =>
    expect((await world.statuses()).map(({ stage }) => stage)).toEqual(Array(4).fill("merged")),
  );
  await running.stop();
});
