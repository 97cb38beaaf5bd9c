import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { onGitHub } from "../../support/in-process/github-world.ts";

test("rate limits, server errors, lost replies and stale reads cause no duplicate and no repeated run", async () => {
  const { github, world, file, labels, comments } = await onGitHub();
  await file();
  github.fail(/POST .*\/labels/, { status: 429, retryAfter: 1 });
  github.fail(/GET .*\/timeline/, { status: 502 });
  github.staleRead(/GET .*\/timeline/, 2);
  for (const write of [/POST .*\/comments/, /POST .*\/pulls/, /PUT .*\/merge/]) github.dropReply(write);
  await world.run();

  expect(github.faultsLeft()).toBe(0);
  expect([labels(), comments().length, github.state.pulls().length]).toEqual([["hydraflow-fixed"], 1, 1]);
  expect(world.calls).toHaveLength(4);
});

test("a lost reply files no child issue twice", async () => {
  const sub_issues = [{ title: "First" }, { title: "Second" }];
  const plan = ({ issue }) => (issue.number === 1 ? { outcome: "split", sub_issues } : { outcome: "blocked" });
  const { github, world, file } = await onGitHub({ script: { plan } });
  await file();
  github.dropReply(/POST .*\/issues$/);
  await world.run();

  expect(github.faultsLeft()).toBe(0);
  expect(github.state.issues.map(({ title }) => title)).toEqual(["Add a file", "First", "Second"]);
});

test.each([
  ["its number is lost", (github) => github.dropReply(/POST .*\/issues$/)],
  ["its sibling cannot be filed", (github) => github.fail(/POST .*\/issues$/, { status: 500, times: 100 })],
])("a child goes on when %s, and a person takes back the split", async (_when, hinder) => {
  let plans = 0;
  const split = { outcome: "split", sub_issues: [{ title: "First" }, { title: "Second" }] };
  const plan = ({ issue }) => (issue.number > 1 ? {} : plans++ === 0 ? split : { outcome: "blocked" });
  const { github, world, file, labels } = await onGitHub({ script: { plan } });
  await file();
  github.onRequest(({ method, path }) => {
    if (method !== "POST" || !path.endsWith("/issues") || labels().includes("hydraflow-ready")) return;
    void github.maintainer.label(1, "hydraflow-ready");
    hinder(github);
  });
  await world.run();

  expect(github.state.issues.map(({ title }) => title)).not.toContain("Second");
  expect([await world.stage(1), await world.stage(2)]).toEqual(["hitl", "merged"]);
  expect(world.prompt("plan", 2)).toContain("This issue is one part of an epic");
});

test("an epic closes though the forge fails as its last child is tidied up", async () => {
  const sub_issues = [{ title: "First" }, { title: "Second", depends_on: [0] }];
  const plan = ({ issue }) => (issue.number === 1 ? { outcome: "split", sub_issues } : {});
  const { github, world, file, labels } = await onGitHub({ script: { plan } });
  await file();
  github.fail(/DELETE .*\/issues\/3\/labels\/hydraflow-review/, { status: 500 });
  await world.run();

  expect([github.faultsLeft(), labels()]).toEqual([0, ["hydraflow-fixed"]]);
});

test("a merge that reached the base is not made again, though the forge left its pull request open", async () => {
  const { github, world, file, labels } = await onGitHub();
  await file();
  github.fail(/PUT .*\/merge/, { status: 405, message: "Cut off", times: 100 });
  await world.run();
  expect(labels()).toEqual(["hydraflow-review"]);
  await github.maintainer.push("main", { "issue-1.txt": "attempt 0\n" });
  const base = github.state.branches.get("main");
  await world.run();

  expect([labels(), github.state.branches.get("main")]).toEqual([["hydraflow-fixed"], base]);
});

test("a branch that cannot be deleted does not keep its issue from finishing", async () => {
  const { github, world, file } = await onGitHub();
  await file();
  github.fail(/DELETE .*\/git\/refs/, { status: 500, times: 100 });

  expect((await world.run()).stderr).toContain("hydraflow/issue-1 is merged, and must be deleted by hand");
});

test("a comment that would pass the limit is shortened and says so, and a directive on a later page is read", async () => {
  const { github, world, file, comments, merged } = await onGitHub({
    script: { plan: { summary: "long ".repeat(20_000) } },
    settings: { plan_approval: "manual" },
  });
  await file();
  await world.run();
  expect(comments().filter((body) => body.includes("Shortened"))).toHaveLength(2);
  expect(comments().at(-1)).toContain("`/approve`");

  for (let count = 0; count < 120; count++) await github.bot.comment(1, "Still stale?");
  await github.maintainer.comment(1, "/approve");
  await world.run();
  expect(merged()).toBe(true);
});

test("with the state folder deleted, an issue goes on from its label and branch", async () => {
  const { github, world, file, merged, labels, comments } = await onGitHub({ settings: { ci_grace_seconds: 120 } });
  await file();
  await world.run();
  rmSync(world.home, { recursive: true });
  world.configure({ ci_grace_seconds: 0 });
  await world.run();

  expect([merged(), github.state.pulls().length]).toEqual([true, 1]);
  expect([labels(), comments().length]).toEqual([["hydraflow-fixed"], 1]);
  expect(world.roles()).toEqual(["triage", "plan", "implement", "review", "review"]);
});
