import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { createWorld, eventually } from "../support/world.ts";
import { processesOf } from "./processes.ts";

test.skipIf(process.platform !== "linux")(
  "a kill leaves no process writing, even one that ignores SIGTERM",
  async () => {
    const world = await createWorld();
    const log = join(world.folder, "writes.log");
    appendFileSync(log, "");
    const writer = `trap "" TERM; cat > /dev/null; while :; do echo line | tee -a edits.txt >> "$0"; sleep 0.05; done & wait`;
    world.configure({ agent: { kind: "command", command: ["sh", "-c", writer, log] } });
    await world.file();
    const run = world.start();
    await eventually(() => expect(statSync(log).size).toBeGreaterThan(0));
    await run.stop("SIGKILL");

    await eventually(() => expect(processesOf(world.env.HOME)).toEqual([]));
    const { size } = statSync(log);
    await sleep(200);
    expect(statSync(log).size).toBe(size);
  },
);

test.each(["is deleted", "has stale locks"])("a workspace that %s while nothing runs is mended", async (damage) => {
  const world = await createWorld({ settings: { max_issue_attempts: 1 } });
  world.script.implement = [({ ended }) => ended.then(() => undefined), {}];
  await world.file();
  const run = world.start();
  const { directory } = await eventually(() => world.callsOf("implement")[0] ?? expect.fail());
  await run.stop("SIGKILL");

  const { mirror } = (await world.project()).folders;
  if (damage === "is deleted") rmSync(directory, { recursive: true });
  else for (const dir of [`${directory}/.git`, `${mirror}/workspaces/1`]) writeFileSync(join(dir, "index.lock"), "");
  await world.run();
  expect(await world.stage()).toBe("merged");
  expect(world.roles()).toEqual(["triage", "plan", "implement", "implement", "review"]);
});

test("a mirror whose making was cut off is made again", async () => {
  const world = await createWorld();
  const { mirror } = (await world.project()).folders;
  mkdirSync(mirror, { recursive: true });
  writeFileSync(join(mirror, "config.lock"), "");
  await world.run();
  expect(world.git("--git-dir", mirror, "rev-parse", "--is-bare-repository")).toBe("true");
});

test("a second run is refused and names the first, which works on", async () => {
  const world = await createWorld();
  world.start();
  const note = join(world.home, "run.json");
  const { pid } = await eventually(() => JSON.parse(readFileSync(note, "utf8")));

  const second = await world.cli("run", "--until-idle");
  expect(second).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`(pid ${pid}, since`) });
  expect(existsSync(note)).toBe(true);
  await world.file();
  await eventually(() => expect(world.roles()).toContain("triage"));
});

test("a database from a newer version is refused, and not a byte of it changes", async () => {
  const world = await createWorld();
  await world.json("issue", "new", "--title", "Add a file");
  const file = join(world.home, "hydraflow.db");
  const database = new Libsql(file);
  database.exec("pragma user_version = 999; pragma wal_checkpoint(truncate)");
  database.close();
  const before = readFileSync(file);

  const refused = await world.cli("run", "--until-idle");
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Upgrade HydraFlow") });
  expect(readFileSync(file).equals(before)).toBe(true);
  expect(world.calls).toEqual([]);
});
