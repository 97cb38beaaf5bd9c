import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openStoreAlone } from "../../src/app/wiring/store-alone.ts";
import { createWorld } from "../support/world.ts";
import { scratchProject } from "./support.ts";

const REFUSED = { exitCode: 2, stdout: "", stderr: expect.stringContaining("not clear which store") };

test.each([
  ["hydraflow.yaml", "agent: [\n"],
  ["hydraflow.yaml", "max_wrokers: 2\n# database_url: postgres://127.0.0.1:1/old\n"],
  ["hydraflow.yaml", "merge: maybe\ncheck_command: DATABASE_URL=postgres://127.0.0.1:1/test make\n"],
  ["hydraflow.yaml", undefined],
  [".env", 'HYDRAFLOW_TOKEN="open\n'],
])("pause and resume work, and warn of a mistake, while %s holds %j", async (name, content) => {
  const { cwd, cli, text, json } = scratchProject();
  await text(["issue", "new", "--title", "Add a file"]);
  const file = join(cwd, name);
  for (const [command, waiting] of [
    ["pause", { for: "global_pause" }],
    ["resume", null],
  ] as const) {
    if (content === undefined) rmSync(file);
    else writeFileSync(file, content);
    expect(await cli([command])).toMatchObject({
      exitCode: 0,
      stderr: content === undefined ? "" : expect.stringContaining(name),
    });
    writeFileSync(file, "");
    expect((await json(["status"])).issues).toMatchObject([{ waiting }]);
  }
});

test("the state folder that a broken .env names is the one paused", async () => {
  const { root, cwd, cli, text, json } = scratchProject();
  const env = { HYDRAFLOW_HOME: join(root, "state") };
  await text(["issue", "new", "--title", "Add a file"], { env });
  writeFileSync(join(cwd, ".env"), `HYDRAFLOW_MERGE\nHYDRAFLOW_HOME=${env.HYDRAFLOW_HOME}\n`);
  expect((await cli(["pause"])).exitCode).toBe(0);
  rmSync(join(cwd, ".env"));
  expect((await json(["status"], { env })).issues).toMatchObject([{ waiting: { for: "global_pause" } }]);
});

test("a run is paused though the file that it was started with is gone", async () => {
  const world = await createWorld();
  await world.serve();
  renameSync(world.configFile, `${world.configFile}~`);
  expect(await world.cli("pause")).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("no such file") });
  world.configure({});
  await world.file();
  expect((await world.json("status")).issues).toMatchObject([{ waiting: { for: "global_pause" } }]);
});

test.each([
  ["hydraflow.yaml", 'database_url: "postgres://me:invented-password@127.0.0.1:1/fle'],
  ["hydraflow.yaml", "databse_url: postgres://me:invented-password@127.0.0.1:1/fleet"],
  ["hydraflow.yaml", "database_url postgres://127.0.0.1:1/fleet"],
  ["hydraflow.yaml", "database_url: postgres://127.0.0.1:1/a\ndatabase_url: postgres://127.0.0.1:1/b"],
  ["hydraflow.yaml", "database_url:\nmerge: maybe"],
  [".env", 'HYDRAFLOW_DATABASE_URL="postgres://me:invented-password@127.0.0.1:1/fleet'],
  [".env", "HYDRAFLOW_DATABASE_U"],
  [".env", 'HYDRAFLOW_HOME="../state'],
])("pause refuses to guess the store while %s holds %j", async (name, content) => {
  const { cwd, env, text } = scratchProject();
  await text(["status"]);
  writeFileSync(join(cwd, name), content);
  const said: string[] = [];
  const say = (message: string) => void said.push(message);
  await openStoreAlone({ cwd, env, log: { info: say, warn: say, error: say } }).catch(({ message }) => say(message));
  expect(said.at(-1)).toContain("not clear which store");
  expect(said.join()).not.toContain("invented-password");
});

test("pause refuses a --config that is missing, where there is no state", async () => {
  expect(await scratchProject().cli(["pause", "--config", "gone.yaml"])).toMatchObject(REFUSED);
});

test("pause refuses where only the committed file still names a fleet", async () => {
  const world = await createWorld({ files: { "hydraflow.yaml": "database_url: postgres://127.0.0.1:1/fleet\n" } });
  rmSync(join(world.root, "hydraflow.yaml"));
  expect(await scratchProject().cli(["pause"], { cwd: world.root })).toMatchObject(REFUSED);
});
