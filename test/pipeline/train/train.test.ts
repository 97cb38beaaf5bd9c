import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeRefusal } from "../../../src/domain/network.ts";
import { createGitWorld, createWorld, type WorldOptions } from "../../support/in-process/world.ts";
import { issuesIn, numbers, READY, stagesOf, watchChecks } from "./support.ts";

/** So many changes that have been checked, reviewed and approved, and that `run` has yet to merge. */
async function ready(count: number, { settings, ...options }: WorldOptions = {}) {
  const checks = watchChecks();
  const world = await createWorld({ ...options, settings: { ...READY, ...settings }, onCheck: checks.onCheck });
  for (const number of numbers(count)) await world.file(`Change ${number}`, { labels: ["hydraflow-plan"] });
  await world.run();
  for (const number of numbers(count)) await world.comment("/approve", number);
  checks.seen = [];
  const merged = () => issuesIn(world.model.at(world.model.base).files);
  return { world, checks, merged };
}

test("20 ready changes land in order with three checks, each in its own commit", async () => {
  const { world, checks } = await ready(20);
  await world.run();

  expect(checks.seen).toEqual([numbers(8), numbers(16), numbers(20)]);
  expect(await stagesOf(world)).toEqual(Array(20).fill("merged"));
  expect(world.model.at(world.model.base).ancestors.size).toBe(21);
  expect((await world.explain(3)).story.map(({ text }) => text)).toContain(
    "The train's check passed on #1, #2, #3, #4, #5, #6, #7, #8 together.",
  );
});

test("with merge_batch: 1, each change is checked with the base by itself", async () => {
  const { world, checks, merged } = await ready(3, { settings: { merge_batch: 1 } });
  await world.run();
  // Any of them may get the lease first.
  expect([checks.seen.map(({ length }) => length), merged()]).toEqual([[2, 3], numbers(3)]);
});

test("a lone change is not checked again, and does not wait for one that is not ready", async () => {
  const { world, checks, merged } = await ready(2);
  await world.comment("/pause", 2);
  await world.run();
  expect([checks.seen, merged()]).toEqual([[], [1]]);
});

test("of two that clash, the later goes back with the names of those ahead of it, and the other 15 land", async () => {
  const check_command = "! test -f issue-3.txt -a -f issue-6.txt";
  const { world, checks, merged } = await ready(16, { settings: { check_command, max_review_fix_attempts: 0 } });
  await world.run();

  expect(merged()).toEqual(numbers(16).filter((number) => number !== 6));
  expect(checks.seen.length).toBeLessThanOrEqual(12);
  expect(checks.seen.at(-1)).toEqual(merged());
  expect(await world.lastComment(6)).toMatch(/merged ahead of it.*1: Change 1.*3: Change 3.*5: Change 5/s);
});

test.each([
  ["passes", "true", ["merged", "merged"]],
  ["fails", "false", ["merged", "hitl"]],
])("a host that is refused to a shared check that %s is named once to each member", async (_how, end, stages) => {
  const check_command = `! test -f issue-1.txt -a -f issue-2.txt || { echo refused cdn.test; ${end}; }`;
  const { world } = await ready(2, { settings: { check_command, max_review_fix_attempts: 0 } });
  await world.run();

  expect(await stagesOf(world)).toEqual(stages);
  for (const number of numbers(2)) {
    const { story, refused_hosts } = await world.explain(number);
    expect(refused_hosts).toEqual(["cdn.test"]);
    expect(story.filter(({ text }) => text === describeRefusal("cdn.test"))).toHaveLength(1);
  }
});

test("a flake costs one rerun, and blames nobody", async () => {
  const check_command = 'test ! -f "$PWD/../flake" || { rm "$PWD/../flake"; false; }';
  const { world, checks, merged } = await ready(4, { settings: { check_command } });
  writeFileSync(join(world.folder, "flake"), "");
  await world.run();
  expect([checks.seen, merged(), world.calls.length]).toEqual([[numbers(4), numbers(4)], numbers(4), 12]);
});

test("a red base blames nobody, and the changes land together once it is mended", async () => {
  const { world, checks, merged } = await ready(4, { settings: { check_command: "! grep -q red light" } });
  world.commit({ light: "red" });
  await world.run();
  expect(await world.inbox()).toMatchObject([{ for: "base", holds_up: 4 }]);

  world.commit({ light: "green" });
  checks.seen = [];
  await world.run();
  expect([checks.seen, merged(), world.calls.length]).toEqual([[numbers(4)], numbers(4), 12]);
});

test.each(["/pause", "/abort", "/steer Use tabs.", "push", "close"])(
  "%s at the very end of the check takes a member out, and the rest are checked without it",
  async (what) => {
    const { world, checks, merged } = await ready(3);
    checks.during = () => {
      if (what === "push") return world.push("hydraflow/issue-2", { "extra.txt": "by hand" });
      return what === "close" ? world.close(2) : world.comment(what, 2);
    };
    await world.run();

    expect(merged()).toEqual([1, 3]);
    expect(checks.seen).toContainEqual([1, 3]);
  },
);

test("a pause cuts the train's check short, and a plain comment does not waste it", async () => {
  const { world, checks, merged } = await ready(3);
  checks.during = async (_files, signal) => {
    await world.comment("/pause", 1);
    await once(signal, "abort");
    checks.during = () => world.comment("Good.", 2);
  };
  await world.run();
  expect([checks.seen, merged()]).toEqual([
    [numbers(3), [2, 3]],
    [2, 3],
  ]);
});

test("`hydraflow pause` during the check holds the batch, and the pass is kept for later", async () => {
  const { world, checks, merged } = await ready(3);
  checks.during = () => world.pause();
  await world.run();
  expect(merged()).toEqual([]);

  await world.resume();
  await world.run();
  expect([checks.seen, merged()]).toEqual([[numbers(3)], numbers(3)]);
});

test("a place in line does not outlast the settings that it was given under", async () => {
  const { world, checks, merged } = await ready(2, { settings: { max_ci_fix_attempts: 0 } });
  const { stop } = world.start();
  await new Promise((resolve) => {
    checks.during = (_files, signal) => Promise.all([once(signal, "abort"), resolve(stop())]);
  });

  // The second passes this only together with the first.
  world.configure({ check_command: "test -f issue-1.txt || ! test -f issue-2.txt" });
  await world.run();
  expect([merged(), await world.stage(2)]).toEqual([[1], "hitl"]);
});

test("issues that all append to one file are each sent back once at most, and the reviewer sees the resolution", async () => {
  const world = await createGitWorld({ files: { LOG: "start\n" }, settings: { check_command: "true" } });
  world.script.implement = ({ issue, nth, read, write }) =>
    write("LOG", nth === 0 ? `${read("LOG")}${issue.number}\n` : read("LOG").replace(/^[<=>]{7}.*\n/gm, ""));
  for (const _ of numbers(3)) await world.file();
  await world.run();

  expect(world.read("LOG").trim().split("\n").sort()).toEqual(["1", "2", "3", "start"]);
  const runs = numbers(3).map((number) => world.callsOf("implement", number).length);
  expect(Math.max(...runs)).toBe(2);
  expect(world.prompt("review", runs.indexOf(2) + 1)).toMatch(/## Conflicts.*-<<<<<<< .*->>>>>>> /s);
});

test.each([1, 8])(
  "with merge_batch: %d, a change that waits for approval after a conflict keeps its place, until it is paused",
  async (merge_batch) => {
    const script = { implement: ({ issue, nth, write }) => write("list", `${issue.number} ${nth}`) };
    const world = await createWorld({ script, settings: { ...READY, merge_batch } });
    for (const _ of numbers(3)) await world.file();
    await world.run();
    // One by one, since with no train either of two that are ready together may go first.
    for (const number of numbers(3)) {
      await world.comment("/approve", number);
      await world.run();
    }
    expect((await world.statuses()).map(({ waiting }) => waiting?.for)).toEqual([
      undefined,
      "merge_approval",
      "conflict",
    ]);
    expect((await world.status(3)).waiting.detail).toMatch(/^#2 .*list/);

    // This one is cut from the present base, and has no conflict.
    await world.file();
    await world.run();
    await world.comment("/approve", 4);
    await world.run();
    expect((await world.status(4)).waiting.for).toBe("conflict");

    await world.close(4);
    await world.comment("/pause", 2);
    await world.run();
    expect(world.callsOf("implement", 3)).toHaveLength(2);
  },
);

test("a reservation ends for a file that the resolved change no longer touches", async () => {
  const implement = ({ issue, nth, write }) => {
    write("list", nth === 0 ? String(issue.number) : "1");
    write(`issue-${issue.number}.txt`, "x");
  };
  const { world, merged } = await ready(2, { script: { implement } });
  await world.run();
  await world.file();
  await world.run();
  await world.comment("/approve", 3);
  await world.run();
  expect(merged()).toEqual([1, 3]);
});

test("each base's batch lands in one move, once nothing in the checkout is in the way", async () => {
  const world = await createGitWorld({ settings: { ...READY, by_label: { backport: { base_branch: "old" } } } });
  const log = join(world.folder, "checks.log");
  world.configure({ check_command: `echo "$BASE_BRANCH" issue-*.txt >> ${log}` });
  world.git("branch", "old");
  world.write(".git/MERGE_HEAD", "");
  for (const number of numbers(4))
    await world.file("Add it", { labels: ["hydraflow-plan", ...(number > 2 ? ["backport"] : [])] });
  await world.run();
  for (const number of numbers(4)) await world.comment("/approve", number);
  await world.run();
  expect(await world.inbox()).toMatchObject(Array(4).fill({ for: "merge" }));

  for (const file of [join(world.root, ".git/MERGE_HEAD"), log]) rmSync(file);
  await world.run();
  expect(world.read("../checks.log").trim().split("\n").sort()).toEqual([
    "main issue-1.txt issue-2.txt",
    "old issue-3.txt issue-4.txt",
  ]);
  expect(await stagesOf(world)).toEqual(Array(4).fill("merged"));
  expect(world.git("rev-list", "--count", "main@{1}..main")).toBe("2");
  expect([world.git("status", "--porcelain"), world.git("branch", "--list", "hydraflow/*")]).toEqual(["", ""]);
});

test("a member that would overwrite the user's file holds up no other", async () => {
  const world = await createGitWorld({ settings: READY });
  for (const _ of numbers(2)) await world.file();
  await world.run();
  for (const number of numbers(2)) await world.comment("/approve", number);
  world.write("issue-1.txt", "the user's");
  await world.run();

  expect(await stagesOf(world)).toEqual(["review", "merged"]);
  expect(await world.inbox()).toMatchObject([{ number: 1, for: "merge" }]);
});
