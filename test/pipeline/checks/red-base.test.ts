import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";
import { startNotifications } from "../../support/notifications.ts";

const CHECK = "echo 'expected green, got' $(cat light); grep -q green light";
const [RED, GREEN] = [{ light: "red\n" }, { light: "green\n" }];

type World = Awaited<ReturnType<typeof createWorld | typeof createGitWorld>>;
const implementRuns = ({ calls }: World) => calls.filter(({ role }) => role === "implement").length;
const stages = async (world: World) => (await world.statuses()).map(({ stage }) => stage);

test("12 issues on a red base take 12 implement runs and one notice, and merge by themselves once it is mended", async () => {
  const { notify_url, texts } = await startNotifications();
  const world = await createWorld({ files: RED });
  const log = join(world.folder, "base-checks");
  world.configure({ notify_url, check_command: `ls issue-* || echo x >> ${log}; ${CHECK}` });
  for (let count = 0; count < 12; count++) await world.file(`Change ${count + 1}`);
  await world.run();

  expect(implementRuns(world)).toBe(12);
  expect((await world.statuses()).map(({ stage, waiting }) => `${stage} ${waiting.for}`)).toEqual(
    Array(12).fill("implement base"),
  );
  expect(await world.inbox()).toMatchObject([
    {
      for: "base",
      number: 1,
      title: "Change 1",
      holds_up: 12,
      detail: expect.stringContaining("expected green, got red"),
    },
  ]);
  // Two checks confirm it, and a slow machine may reach a recheck. Each issue's own would make 24.
  expect(readFileSync(log, "utf8").trim().split("\n").length).toBeLessThan(6);

  await world.run();
  world.commit(GREEN);
  await world.run();
  expect([await stages(world), implementRuns(world), await world.inbox()]).toEqual([Array(12).fill("merged"), 12, []]);
  expect(texts).toEqual([expect.stringMatching(/The base fails its checks\n.*Mend it.*\nIt holds up #1/)]);
});

test("kept work is moved onto the mended base as one commit, and checked there", async () => {
  const world = await createGitWorld({ files: RED, settings: { check_command: CHECK, merge_method: "rebase" } });
  await world.file();
  await world.run();
  world.commit({ light: "amber\n" }, "Try to mend it");
  await world.run();
  expect((await world.status()).waiting).toMatchObject({ for: "base", detail: expect.stringContaining("got amber") });

  world.commit(GREEN, "Mend it");
  await world.run();
  expect(world.git("log", "--format=%s").split("\n")).toEqual(["Add the file", "Mend it", "Try to mend it", "Start"]);
  expect(implementRuns(world)).toBe(1);
});

test("a base that recovers with no commit is found by checking it again", async () => {
  const world = await createWorld();
  const outage = join(world.folder, "outage");
  writeFileSync(outage, "");
  world.configure({ check_command: `test ! -e ${outage}` });
  await world.file();
  const running = world.start();
  await world.until(async () => expect(await world.inbox()).toMatchObject([{ for: "base" }]));

  rmSync(outage);
  await world.until(async () => expect(await world.stage()).toBe("merged"));
  await running.stop();
  expect(implementRuns(world)).toBe(1);
});

test("a base that passed earlier is checked again before a change is blamed", async () => {
  const world = await createWorld();
  const outage = join(world.folder, "outage");
  world.configure({ check_command: `test ! -e ${outage} && test ! -e bug` });
  world.script.implement = ({ write, nth }) => (nth === 0 ? write("bug", "") : writeFileSync(outage, ""));
  await world.file();
  await world.run();

  expect([(await world.status()).waiting.for, implementRuns(world)]).toEqual(["base", 2]);
});

test("a change made on a red base that was mended during the run needs no second run, and no notice", async () => {
  const { notify_url, texts } = await startNotifications();
  const world = await createWorld({ files: RED, settings: { check_command: CHECK, notify_url } });
  world.script.implement = ({ write }) => {
    write("new.txt", "new\n");
    world.commit(GREEN);
  };
  await world.file();
  await world.run();

  expect([await world.stage(), implementRuns(world), texts]).toEqual(["merged", 1, []]);
});

test("an issue can mend the base, however many wait for it, and its implementer is told that the base is red", async () => {
  const world = await createWorld({ files: RED, settings: { check_command: CHECK, max_open_pull_requests: 1 } });
  world.script.implement = ({ issue, write }) => write(issue.number === 3 ? "light" : `${issue.number}.txt`, "green\n");
  for (let count = 0; count < 2; count++) await world.file();
  await world.run();
  await world.file();
  const open: number[] = [];
  world.script.review = () => void open.push(world.branches().length - 1);
  await world.run();

  expect([await stages(world), implementRuns(world), Math.max(...open)]).toEqual([Array(3).fill("merged"), 3, 1]);
  expect(world.calls.find(({ role }) => role === "implement")?.prompt).not.toContain("The base is red");
  expect(world.prompt("implement", 3)).toMatch(/The base is red[\s\S]*Do not mend that[\s\S]*got red/);
});

test("a change that is broken too goes back to its implementer once the base is mended, with all its attempts", async () => {
  const world = await createWorld({
    files: RED,
    settings: { check_command: `${CHECK} && ! grep bug code`, max_issue_attempts: 2 },
  });
  world.script.implement = ({ write, nth }) => write("code", nth === 0 ? "bug\n" : "sound\n");
  await world.file();
  await world.run();
  world.commit(GREEN);
  await world.run();

  expect([await world.stage(), implementRuns(world), world.read("code")]).toEqual(["merged", 2, "sound\n"]);
});

test("kept work that conflicts with the mended base goes to the implementer with the conflict, and spends no attempt", async () => {
  const world = await createGitWorld({ files: RED, settings: { check_command: CHECK, max_issue_attempts: 1 } });
  world.script.implement = ({ write, nth }) => write("light", nth === 0 ? "blue\n" : "blue-green\n");
  await world.file();
  await world.run();
  world.commit(GREEN);
  await world.run();

  expect(world.prompt("implement")).toMatch(/## Conflicts[\s\S]*- light/);
  expect(world.read("light")).toBe("blue-green\n");
});

test.each(["/resume", "/steer Mend the light too"])(
  "%s lets the implementer try on a red base, once",
  async (comment) => {
    const world = await createWorld({ files: RED, settings: { check_command: CHECK, max_issue_attempts: 1 } });
    await world.file();
    await world.run();
    expect((await world.inbox())[0].actions).toEqual(["resume"]);

    await world.comment(comment);
    await world.run();
    expect([(await world.status()).waiting.for, implementRuns(world)]).toEqual(["base", 2]);
    expect(world.prompt("implement")).toContain("operator asks you to get it to pass all the same");

    world.script.implement = ({ write }) => write("light", "green\n");
    await world.comment(comment);
    await world.run();
    expect([await world.stage(), world.files()]).toEqual(["merged", ["README.md", "issue-1.txt", "light"]]);
  },
);

test("a reviewed change waits for a base that turned red, leaves its slot to the issue that mends it, and then merges", async () => {
  const world = await createWorld({ files: GREEN, settings: { check_command: CHECK, max_open_pull_requests: 1 } });
  world.script.review = ({ issue }) => void (issue.number === 1 && world.commit(RED));
  await world.file();
  await world.run();
  expect(await world.status()).toMatchObject({ stage: "review", waiting: { for: "base" } });

  world.script.implement = ({ write }) => write("light", "green\n");
  await world.file("Mend the base");
  await world.run();
  expect([await stages(world), world.roles(1).length]).toEqual([["merged", "merged"], 4]);
});

test("a branch that a person built on a red base is brought up to date, with no run of the implementer", async () => {
  const world = await createWorld({ files: RED, settings: { check_command: CHECK } });
  world.push("hydraflow/issue-1", { "mine.txt": "by hand\n" });
  world.commit(GREEN);
  await world.file("Mine", { labels: ["hydraflow-review"] });
  await world.run();

  expect([await world.stage(), world.roles()]).toEqual(["merged", ["review"]]);
});

test("kept work goes on once the base is mended, even while every agent's slot is taken", async () => {
  const world = await createWorld({ files: RED, settings: { check_command: CHECK, max_workers: 1 } });
  await world.file();
  await world.run();
  world.script.implement = ({ ended }) => ended;
  await world.file("Slow");
  const running = world.start();
  await world.until(() => expect(world.callsOf("implement", 2)).toHaveLength(1));

  world.commit(GREEN);
  await world.until(async () => expect([await world.stage(), await world.inbox()]).toEqual(["merged", []]));
  await running.stop();
});

test("the inbox reads no issue from the forge that it lists with their problem", async () => {
  let reads = 0;
  const world = await createWorld({
    files: RED,
    settings: { check_command: CHECK },
    forge: (real) => ({
      readIssue(number) {
        reads++;
        return real.readIssue(number);
      },
    }),
  });
  for (const title of ["First", "Second"]) await world.file(title);
  await world.run();
  reads = 0;
  expect([await world.inbox(), reads]).toMatchObject([[{ for: "base", holds_up: 2 }], 0]);
});
