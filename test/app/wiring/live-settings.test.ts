import { rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { followSettings } from "../../../src/app/wiring/live-settings.ts";
import { scratchFolder } from "../../support/git.ts";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";

/** Longer than `run` takes to notice a changed file. */
const NOTICE_MS = 2500;

test("a raised budget lets the waiting issues go on, with no restart", async () => {
  const world = await createWorld({ settings: { max_daily_cost_usd: 0.2 } });
  await world.file();
  const running = world.start();
  await world.until(async () => expect(await world.inbox()).toMatchObject([{ for: "budget" }]));

  world.configure({ max_daily_cost_usd: 5 });
  await world.until(async () => expect(await world.stage()).toBe("merged"));
  expect((await running.stop()).stderr).toContain("New settings are in force: max_daily_cost_usd is 5.");
});

test("a raised limit starts the issues that are queued", async () => {
  const world = await createWorld({ settings: { max_triagers: 1 }, script: { triage: ({ ended }) => ended } });
  for (let count = 0; count < 3; count++) await world.file();
  const running = world.start();
  await world.wait(NOTICE_MS);
  expect(world.calls).toHaveLength(1);

  world.configure({ max_triagers: 3 });
  await world.until(() => expect(world.calls).toHaveLength(3));
  await running.stop();
});

test.each(["manual", "proven"])(
  "merge: %s holds a change that is under way, and a looser one needs a restart, as other settings do",
  async (merge) => {
    const world = await createWorld();
    const { promise: reviewed, resolve } = withResolvers();
    world.script.review = () => reviewed;
    await world.file();
    const running = world.start();
    await world.until(() => expect(world.callsOf("review")).toHaveLength(1));
    world.configure({ merge });
    await world.wait(NOTICE_MS);
    world.configure({ merge: "auto", check_command: "false" });
    await world.wait(NOTICE_MS);
    resolve();

    await world.until(async () => expect((await world.status()).waiting?.for).toBe("merge_approval"));
    expect((await running.stop()).stderr).toMatch(/need a restart: (merge, check_command|check_command, merge)\./);
  },
);

test.each([
  { mistake: "is missing", spoil: (file: string) => rmSync(file), says: /missing or empty/ },
  { mistake: "is empty", spoil: (file: string) => writeFileSync(file, ""), says: /missing or empty/ },
  {
    mistake: "is half edited",
    spoil: (file: string) => writeFileSync(file, "max_daily_cost_usd: 9\nagent: ["),
    says: /line 2/,
  },
])("a file that $mistake leaves the last good settings in force, and says so once", async ({ spoil, says }) => {
  const world = await createGitWorld({ settings: { max_daily_cost_usd: 0.1 } });
  await world.file();
  const running = world.start();
  await world.until(async () => expect(await world.inbox()).toMatchObject([{ for: "budget" }]));
  spoil(world.configFile);
  await world.wait(4 * NOTICE_MS);

  const { stderr } = await running.stop();
  expect(stderr.match(/.*The last good settings stay in force/g)).toEqual([expect.stringMatching(says)]);
  expect(world.calls).toHaveLength(1);
});

test("a file that goes while it is being loaded is reported once", async () => {
  const file = `${scratchFolder()}/hydraflow.yaml`;
  writeFileSync(file, "max_daily_cost_usd: 9\n");
  const load = async () => {
    rmSync(file);
    throw new Error("There is no such file.");
  };
  const warnings: string[] = [];
  const log = { warn: (line: string) => warnings.push(line) };
  const reload = followSettings({ log, source: { files: [file], load } } as never);
  await reload();
  await reload();

  expect(warnings).toEqual([expect.stringContaining("missing or empty")]);
});

test("a budget that .env set is kept when that file goes", async () => {
  const world = await createGitWorld();
  world.write(".env", "HYDRAFLOW_MAX_DAILY_COST_USD=0.1\n");
  await world.file();
  const running = world.start();
  await world.until(async () => expect(await world.inbox()).toMatchObject([{ for: "budget" }]));
  rmSync(`${world.root}/.env`);
  await world.wait(NOTICE_MS);

  expect((await running.stop()).stderr).toContain(".env is missing or empty.");
  expect(world.calls).toHaveLength(1);
});

function withResolvers() {
  let resolve = () => {};
  const promise = new Promise<undefined>((done) => {
    resolve = () => done(undefined);
  });
  return { promise, resolve };
}
