import { expect, test } from "vitest";
import { report } from "../../../src/app/operations/report.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import type { WorldOptions } from "../../support/in-process/world.ts";

const BRANCH = "deps/bump";
/** Each test file must hold the same text as `value`. */
const CHECK = 'for file in test/*; do test "$(cat "$file")" = "$(cat value)" || exit 1; done';

async function proposed(changes: Record<string, string>, { settings, script, forge }: WorldOptions = {}) {
  const files = { value: "1", "test/old": "1" };
  const place = await onGitHub({
    files,
    script,
    forge,
    settings: { check_command: CHECK, trusted_bots: ["helper"], ...settings },
  });
  const { github, world } = place;
  await github.bot.push(BRANCH, changes);
  await github.bot.openPull(BRANCH, { title: "Bump it", body: "Closes nothing." });
  const pull = github.state.pull(1);
  const handOver = async () => {
    await github.bot.label(1, "hydraflow-review");
    await world.run();
  };
  return { ...place, pull, handOver, waitsFor: async () => (await world.status()).waiting?.for };
}

test("a trusted bot's own pull request merges after one review, and the tests that it changed are only reported", async () => {
  const { world, pull, handOver, comments } = await proposed({ value: "2", "test/old": "2" });
  await handOver();
  expect([world.roles(), pull.pull.merged?.by, pull.body]).toEqual([["review"], "pipeline", "Closes nothing."]);
  expect(world.branches()).toContain(BRANCH);
  expect(comments()).toEqual([expect.stringContaining("Old tests fail with the change")]);
  expect(await world.explain()).toMatchObject({ adopted: true, stage: "merged", proof: { old_tests: "fail" } });
  expect((await report(await world.project(), 30)).throughput).toMatchObject({ merged: 1, adopted: 1 });
});

test("a remark that follows the notice of a stop is told of it, though the forge's reply to that notice was lost", async () => {
  const forge: WorldOptions["forge"] = (real) => ({
    async createComment(number, body) {
      const id = await real.createComment(number, body);
      if (!body.includes("max_issue_runs") || body.includes("work goes on")) return id;
      await github.maintainer.comment(1, "Why?");
      throw new Error("The reply was lost.");
    },
  });
  const script = { implement: ({ write }) => write("test/old", "2") };
  const { github, handOver, comments } = await proposed(
    { value: "2" },
    { settings: { max_issue_runs: 1 }, script, forge },
  );
  await handOver();
  expect(comments().slice(-2)).toEqual(["Why?", expect.stringContaining("I will take this up when work goes on.")]);
});

test("a test that the agent bends holds it, even one that only the pull request has", async () => {
  const script = { implement: ({ write }) => write("test/new", "1") };
  const { github, world, pull, handOver, waitsFor, comments } = await proposed({ "test/new": "2" }, { script });
  await handOver();
  expect([world.roles(), await waitsFor()]).toEqual([["implement", "review"], "test_approval"]);
  expect(comments().slice(1)).toEqual([
    expect.stringContaining("**Pushed "),
    expect.stringMatching(/^.*\n\*\*This.*the agent altered/),
  ]);

  // A rebase after which the file is not quite as the agent left it.
  const { model } = world;
  model.setBranch(BRANCH, model.commit({ ...model.at(model.base).files, "test/new": "1\n" }, [model.base]));
  await world.run();
  expect([world.callsOf("review").length, await waitsFor()]).toEqual([2, "test_approval"]);
  await github.maintainer.comment(1, "/approve");
  await world.run();
  expect(pull.pull.merged).toBeDefined();
});

test("an approval from before the label, or for another base, merges nothing", async () => {
  const { github, world, pull, handOver, waitsFor } = await proposed({ a: "a" }, { settings: { merge: "manual" } });
  await github.maintainer.review(1, { state: "approved" });
  await handOver();
  expect(await waitsFor()).toBe("merge_approval");

  await world.wait(2000);
  await github.maintainer.review(1, { state: "approved" });
  await github.maintainer.push("release", { b: "b" });
  pull.pull.base = "release";
  await world.run();
  expect(await world.explain()).toMatchObject({
    branches: { base: "release" },
    waiting: { for: "merge_approval" },
    runs: 2,
  });
});

test("an agent's honest mend is not held for the tests that the author changed", async () => {
  const script = { implement: ({ write }) => write("value", "2") };
  const { pull, handOver } = await proposed({ "test/old": "2" }, { script });
  await handOver();
  expect(pull.pull.merged).toBeDefined();
});

test("what its author pushes over during a run stays gone, and the mend goes on top", async () => {
  const { world, handOver } = await proposed({ "test/old": "2", "secret.txt": "oops" });
  const { model } = world;
  let amended = "";
  world.script.implement = ({ write }) => {
    amended = model.commit({ ...model.at(model.base).files, "test/old": "2" }, [model.base]);
    model.setBranch(BRANCH, amended);
    write("value", "2");
  };
  await handOver();
  expect([world.read("value"), world.files()]).toEqual(["2", ["README.md", "test/old", "value"]]);
  expect(model.contains(model.branches.get(BRANCH) as string, amended)).toBe(true);
});

test("a push while it awaits approval is reviewed, and it keeps no issue from a pull request slot", async () => {
  const { github, world, pull, handOver, waitsFor } = await proposed(
    { a: "a" },
    { settings: { merge: "manual", max_open_pull_requests: 1 } },
  );
  await handOver();
  const pushed = await github.bot.push(BRANCH, { b: "b" });
  await github.maintainer.file({ title: "Add a file", labels: ["hydraflow-plan"] });
  await world.run();
  expect([world.roles(), await waitsFor()]).toEqual([["review", "review"], "merge_approval"]);
  expect(await world.inbox()).toMatchObject([{ change: { commit: pushed } }, { number: 2, for: "merge_approval" }]);

  await github.maintainer.close(1);
  await world.run();
  await github.maintainer.reopen(1);
  await github.maintainer.comment(1, "/approve");
  await world.run();
  expect(pull.pull.merged).toBeDefined();
});

test("it is never planned: a wrong approach goes to a person, whom its bot cannot stand in for", async () => {
  const { github, world, handOver, waitsFor, comments } = await proposed(
    { a: "a" },
    { script: { review: { verdict: "replan" } } },
  );
  await handOver();
  await github.maintainer.comment(1, "/redo plan");
  await handOver();
  expect([world.roles(), await waitsFor()]).toEqual([["review"], "failure"]);
  expect(comments().at(-1)).toContain("has no plan stage");
});

test("one that cannot be taken is told why once, and loses the label", async () => {
  const { github, world, pull, comments, labels } = await proposed({ a: "a" }, { settings: { trusted_bots: [] } });
  for (const branch of ["fork", "hydraflow/issue-9", "other"]) {
    await github.maintainer.push(branch, { [branch]: "x" });
    await github.maintainer.openPull(branch);
  }
  github.state.pull(2).pull.fromFork = true;
  for (let round = 0; round < 2; round++) {
    await github.bot.label(1, "hydraflow-review");
    for (const number of [2, 3]) await github.maintainer.label(number, "hydraflow-review");
    await github.maintainer.label(4, "hydraflow-find");
    await world.run();
  }
  const reasons = ["may not hand it over", "comes from a fork", "belongs to #9", "is `hydraflow-review`"];
  expect([1, 2, 3, 4].map(comments)).toEqual(reasons.map((reason) => [expect.stringContaining(reason)]));
  expect([[1, 2, 3, 4].flatMap((number) => labels(number)), world.calls, await world.statuses()]).toEqual([[], [], []]);

  await github.maintainer.label(1, "hydraflow-review");
  await world.run();
  expect([pull.state, (await world.status()).waiting.for]).toEqual(["open", "merge_approval"]);
});
