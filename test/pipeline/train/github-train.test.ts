import { expect, test } from "vitest";
import { UserError } from "../../../src/domain/errors.ts";
import { sleep } from "../../../src/ports/clock.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import type { WorldOptions } from "../../support/in-process/world.ts";
import { issuesIn, numbers, READY, stagesOf, watchChecks } from "./support.ts";

async function ready(count: number, settings: object = {}, forge?: WorldOptions["forge"]) {
  const checks = watchChecks();
  const rig = await onGitHub({ settings: { ...READY, merge_batch: 8, ...settings }, onCheck: checks.onCheck, forge });
  const { github, world } = rig;
  for (const _ of numbers(count)) await github.maintainer.file({ title: "Add a file", labels: ["hydraflow-plan"] });
  await world.run();
  for (const number of numbers(count)) await github.maintainer.comment(number, "/approve");
  checks.seen = [];
  const merged = () => issuesIn(world.model.at(world.model.base).files);
  /** Runs once, when so many have merged. */
  const afterMerges = (count: number, act: () => unknown) =>
    github.onPush(({ branch, by }) => branch === "main" && by !== "maintainer" && merged().length === count && act());
  return { ...rig, checks, merged, afterMerges };
}

test("a batch shares one check, and each pull request is merged by itself", async () => {
  const { github, world, checks } = await ready(3);
  await world.run();

  expect(checks.seen).toEqual([numbers(3)]);
  expect(await stagesOf(world)).toEqual(Array(3).fill("merged"));
  expect(github.state.pulls().every(({ pull }) => pull.merged)).toBe(true);
});

test("there is no train unless it is asked for", async () => {
  const { world, checks, merged } = await ready(3, { merge_batch: undefined });
  await world.run();
  // Any of them may get the lease first.
  expect([checks.seen.map(({ length }) => length), merged()]).toEqual([[2, 3], numbers(3)]);
});

test("when one drops out half way, the tip is checked before anything else lands", async () => {
  const { github, world, checks, merged, afterMerges } = await ready(5);
  afterMerges(2, () => github.maintainer.comment(3, "/pause"));
  await world.run();

  expect(checks.seen).toEqual([numbers(5), [1, 2], [1, 2, 4, 5]]);
  expect(merged()).toEqual([1, 2, 4, 5]);
});

test("a red tip that a part of a batch has left is reported with nobody waiting, and /revert mends it", async () => {
  const check_command = "test -f issue-3.txt || ! test -f issue-1.txt -a -f issue-2.txt";
  const { github, world, merged, afterMerges } = await ready(3, { check_command });
  afterMerges(2, () => github.maintainer.comment(3, "/pause"));
  await world.run();
  const item = { for: "base", detail: expect.stringMatching(/were #1 .* #2 .*`\/revert`/) };
  expect((await world.inbox())[0]).toMatchObject(item);

  world.configure({ merge: "auto" });
  await github.maintainer.comment(2, "/revert");
  await world.run();
  await world.run();
  expect([merged(), (await world.inbox()).map((one) => one.for)]).toEqual([[1], ["reverted", "paused"]]);
});

test("a read that fails for one member does not cost the batch its check", async () => {
  const fault = { armed: false };
  const forge = (real) => ({
    readIssue: (number) => {
      const fails = fault.armed && number === 2;
      if (fails) fault.armed = false;
      return fails ? Promise.reject(new UserError("It answered 502.")) : real.readIssue(number);
    },
  });
  const { github, world, checks, merged } = await ready(3, {}, forge);
  checks.during = async () => {
    fault.armed = true;
    await github.maintainer.comment(2, "Good.");
    await sleep(world.clock, 90_000);
  };
  await world.run();
  expect([fault.armed, checks.seen, merged()]).toEqual([false, [numbers(3)], numbers(3)]);
});

test("a member whose merge keeps failing stays in the inbox, and out of later batches", async () => {
  const forge = (real) => ({
    merge: (request) =>
      request.message.includes("#2") ? Promise.reject(new UserError("It answered 502.")) : real.merge(request),
  });
  const { world, merged } = await ready(3, {}, forge);
  await world.run();
  await world.run();
  const boardings = (await world.explain(2)).story.filter(({ text }) => text.includes("in line"));
  expect([merged(), boardings.length, await world.inbox()]).toMatchObject([[1, 3], 1, [{ for: "error", number: 2 }]]);
});

test("where CI skipped the commits between, all of a batch is named for the red base", async () => {
  const { github, world, file, afterMerges } = await ready(3);
  const fail = (commit: string) => github.setCheckRun(commit, "test", "failure");
  github.setCheckRun(world.model.base, "test", "success");
  afterMerges(3, () => fail(world.model.base));
  await world.run();
  github.onPush(({ commit }) => fail(commit));
  github.onRerun(({ commit }) => fail(commit));
  await file();
  await world.run();
  await world.run();
  expect((await world.inbox())[0].suspects.map(({ number }) => number)).toEqual(numbers(3));
});

test("a push to the base between two merges is checked before the rest land on it", async () => {
  const { github, world, checks, merged, afterMerges } = await ready(3);
  afterMerges(1, () => github.maintainer.push("main", { "issue-9.txt": "by hand" }));
  await world.run();

  expect(checks.seen).toEqual([numbers(3), [1, 9], [1, 2, 3, 9]]);
  expect(merged()).toEqual([1, 2, 3, 9]);
});

test.each([{ mergeQueue: true }, { checks: ["ci"], upToDate: true }])("there is no train under %j", async (rules) => {
  const { github, world } = await ready(3);
  github.setRuleset(rules);
  github.onPush(({ commit }) => github.setStatus(commit, "ci", "success"));
  for (const commit of github.state.branches.values()) await github.setStatus(commit, "ci", "success");
  await world.run();
  github.runMergeQueue();
  await world.run();

  expect(await stagesOf(world)).toEqual(Array(3).fill("merged"));
  const stories = await Promise.all(numbers(3).map((number) => world.explain(number)));
  expect(stories.flatMap(({ story }) => story).filter(({ text }) => text.includes("train's check"))).toEqual([]);
});
