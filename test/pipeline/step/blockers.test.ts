import { expect, test } from "vitest";
import { HIDDEN_BLOCKER } from "../../../src/domain/issue.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import { createWorld } from "../../support/in-process/world.ts";

const FIND = ["hydraflow-find"];

test("a chain is triaged at once, and each link is planned on a base that has its blocker's work", async () => {
  const world = await createWorld({ settings: { max_open_pull_requests: 1 } });
  const seen: Record<number, string[]> = {};
  world.script.plan = ({ issue }) => {
    seen[issue.number] = Object.keys(world.model.workspaces.get(issue.number).files).sort();
  };
  await world.file("Third", { body: "Blocked by #2" });
  await world.file("Second", { body: "depends on: #3" });
  await world.file("First");
  await world.run();

  const order = world.calls.filter(({ role }) => role !== "triage").map(({ issue }) => issue.number);
  expect(order).toEqual([3, 3, 3, 2, 2, 2, 1, 1, 1]);
  expect(seen[1]).toEqual(["README.md", "issue-2.txt", "issue-3.txt"]);
  expect(world.prompt("plan", 1)).toMatch(/Issue #2 \(closed\):\n<data-\w+>\nSecond/);
});

test("a blocked issue waits at no cost, outside the inbox, until a person closes its blocker", async () => {
  const { github, world, labels, comments } = await onGitHub();
  await github.maintainer.file({ title: "By hand" });
  await github.maintainer.file({ title: "After it", labels: FIND });
  await github.maintainer.block(2, 1);
  const running = world.start();
  await world.until(async () => expect((await world.status(2))?.waiting?.for).toBe("dependency"));
  await world.wait(400_000);

  expect((await world.status(2)).waiting).toEqual({
    for: "dependency",
    detail: "It is blocked by #1. Not in the pipeline: #1.",
  });
  expect([world.roles(2), await world.inbox()]).toEqual([["triage"], []]);
  expect(comments(2)[0]).toContain("It is blocked by #1.");
  expect((await world.explain(2)).context.blockers).toEqual(["#1"]);

  await github.maintainer.close(1, "completed");
  await world.wait(30_000);
  await running.stop();
  expect(labels(2)).toEqual(["hydraflow-fixed"]);
});

test("a cycle reaches a person, and all of it goes on once one line is removed", async () => {
  const world = await createWorld();
  for (const blocker of [2, 3, 1]) await world.file("Part", { body: `Blocked by #${blocker}` });
  await world.run();
  expect((await world.inbox()).map((item) => item.for)).toEqual(["blocker", "blocker", "blocker"]);
  expect(await world.lastComment(1)).toContain("#1 waits for #2 waits for #3 waits for #1");

  await world.edit({ body: "" }, 3);
  await world.run();
  expect([await world.stage(1), await world.stage(2), await world.stage(3)]).toEqual(["merged", "merged", "merged"]);
  expect(world.calls).toHaveLength(12);
});

test.each([
  ["Blocked by #99", "#99 does not exist"],
  ["Blocked by #1", "cycle: #1 waits for #1"],
])("%j reaches a person, and /resume goes on without it for good", async (body, problem) => {
  const world = await createWorld();
  await world.file("Add a file", { body });
  await world.run();
  expect((await world.status()).waiting).toEqual({ for: "blocker", detail: expect.stringContaining(problem) });

  await world.comment("/resume");
  await world.run();
  expect([await world.stage(), world.roles()]).toEqual(["merged", ["triage", "plan", "implement", "review"]]);
});

test("a blocker that is closed as not planned reaches a person, and reopening it brings back the wait", async () => {
  const { github, world, labels } = await onGitHub();
  await github.maintainer.file({ title: "By hand" });
  await github.maintainer.file({ title: "After it", body: "Depends on #1", labels: FIND });
  await world.run();
  await github.maintainer.close(1, "not_planned");
  await world.run();
  expect(labels(2)).toEqual(["hydraflow-hitl"]);
  expect(await world.inbox()).toMatchObject([{ number: 2, detail: "Its blocker #1 was closed as not planned." }]);

  await world.reopen(1);
  await world.run();
  expect([(await world.status(2)).waiting.for, world.roles(2)]).toEqual(["dependency", ["triage"]]);
});

test("a blocker that leaves the pipeline unmerged reaches a person", async () => {
  const world = await createWorld({ settings: { merge: "manual" } });
  await world.file();
  await world.file("After it", { body: "Blocked by #1" });
  await world.run();
  await world.close(1);
  await world.run();

  expect((await world.status(2)).waiting.detail).toBe("Its blocker #1 was closed before its change merged.");
});

test("a blocker that is named after planning has the plan made again, and one named after that holds the merge", async () => {
  const { github, world, file, merged } = await onGitHub({ settings: { plan_approval: "manual" } });
  await file();
  await github.maintainer.file({ title: "By hand" });
  await github.maintainer.file({ title: "Also by hand" });
  await world.run();
  await github.maintainer.block(1, 2);
  await github.maintainer.comment(1, "/approve");
  await world.run();
  expect(world.roles()).toEqual(["triage", "plan"]);

  await github.maintainer.close(2);
  await world.run();
  world.script.review = () => github.maintainer.block(1, 3);
  await github.maintainer.comment(1, "/approve");
  await world.run();
  expect([merged(), (await world.status()).waiting.for]).toEqual([false, "dependency"]);

  await github.maintainer.close(3);
  await world.run();
  expect([merged(), world.roles()]).toEqual([true, ["triage", "plan", "plan", "implement", "review"]]);
});

test("a blocker in another repository is waited for, and one that cannot be seen reaches a person", async () => {
  let blockedBy = [{ number: 1, repo: "acme/api", state: "open" }];
  const world = await createWorld({
    forge: (real) => ({ readIssue: async (number) => ({ ...(await real.readIssue(number)), blockedBy }) }),
  });
  await world.file();
  const running = world.start();
  await world.until(async () => expect((await world.status()).waiting?.detail).toContain("blocked by acme/api#1"));

  blockedBy = [{ ...blockedBy[0], state: "closed" }, HIDDEN_BLOCKER];
  await world.until(async () => expect((await world.status()).waiting?.detail).toContain("this account cannot read"));
  await world.comment("/resume");
  await world.until(async () => expect(await world.stage()).toBe("merged"));
  await running.stop();
});

test("a blocker that is named after planning, and merges before the plan is approved, has the plan made again", async () => {
  const world = await createWorld({ settings: { plan_approval: "manual" } });
  for (const title of ["Second", "First"]) await world.file(title);
  await world.run();
  await world.edit({ body: "Blocked by #2" });
  for (const number of [2, 1]) {
    await world.comment("/approve", number);
    await world.run();
  }

  expect(world.roles(1)).toEqual(["triage", "plan", "plan"]);
});

test("a blocker that is reopened holds the merge again", async () => {
  const world = await createWorld({ settings: { merge: "manual" } });
  await (await world.project()).forge.createIssues([{ title: "By hand", body: "", labels: [] }]);
  await world.close(1);
  await world.file("After it", { body: "Blocked by #1" });
  await world.run();
  await world.reopen(1);
  await world.comment("/approve", 2);
  await world.run();

  expect(await world.status(2)).toMatchObject({ stage: "review", waiting: { for: "dependency" } });
});

test("an epic's children wait for its blocker and take its labels, and the planner's own numbers block nothing", async () => {
  const sub_issues = [
    { title: "One", body: "One" },
    { title: "Two", body: "Depends on #1, the first part." },
  ];
  const by_label = { risky: { merge: "manual" } };
  const world = await createWorld({ settings: { plan_approval: "manual", by_label } });
  world.script.plan = ({ issue }) => (issue.number === 1 ? { outcome: "split", sub_issues } : {});
  await world.file();
  await world.run();
  await world.comment("/approve");
  await world.run();
  await (await world.project()).forge.createIssues([{ title: "By hand", body: "", labels: [] }]);
  await world.edit({ body: "Blocked by #4\nDepends on #2", addLabels: ["risky"] });
  await world.run();
  for (const child of [2, 3]) await world.comment("/approve", child);
  await world.run();

  for (const child of [2, 3]) {
    expect((await world.status(child)).waiting.detail).toBe("It is blocked by #4. Not in the pipeline: #4.");
    expect((await world.explain(child)).context.labels).toEqual(["risky"]);
  }
  await world.close(4);
  await world.run();
  expect((await world.status(3)).waiting.for).toBe("plan_approval");
});

test("a very long list of blockers reaches a person, and none of it is read", async () => {
  const read = new Set();
  const world = await createWorld({ forge: (real) => ({ readIssue: (n) => read.add(n) && real.readIssue(n) }) });
  await world.file("Add a file", {
    body: `Depends on ${Array.from({ length: 2000 }, (_, n) => `#${n + 2}`).join(" ")}`,
  });
  await world.run();

  expect((await world.status()).waiting.detail).toContain("It names 2000 blockers");
  // Triage is quoted the first eight.
  expect(read.size).toBe(9);
});

test.each([
  [
    "a blocker",
    ({ maintainer }) => maintainer.file({ title: "First" }).then((n) => maintainer.block(1, n)),
    "dependency",
  ],
  ["a label with merge: manual", ({ maintainer }) => maintainer.label(1, "risky"), "merge_approval"],
])("%s takes a pull request out of the merge queue", async (_, act, cause) => {
  const { github, world, file, merged } = await onGitHub({ settings: { by_label: { risky: { merge: "manual" } } } });
  github.setRuleset({ mergeQueue: true });
  await file();
  await world.run();
  await act(github);
  await world.run();
  github.runMergeQueue();
  await world.run();

  expect([merged(), (await world.status()).waiting.for]).toEqual([false, cause]);
});
