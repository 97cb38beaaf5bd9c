import { expect, test } from "vitest";
import { onGitHub } from "../../../support/in-process/github-world.ts";

test("checks that have not registered yet hold the merge, though check_command passed", async () => {
  const { github, world, file, head, merged } = await onGitHub({ settings: { ci_grace_seconds: 120 } });
  await file();
  await world.run();
  expect([merged(), (await world.status()).waiting.for]).toEqual([false, "checks"]);

  world.configure({ ci_grace_seconds: 0 });
  github.setCheckRun(await head(), "test", "in_progress");
  await world.run();
  expect(merged()).toBe(false);

  github.setCheckRun(await head(), "test", "success");
  await world.run();
  expect([merged(), world.calls.length]).toEqual([true, 4]);
  expect(world.branches()).toEqual(["main"]);
});

test("when no check ever starts a person is asked, and /approve on the pull request waives it, even with the request deleted", async () => {
  const { github, world, file, merged } = await onGitHub({
    settings: { check_command: undefined, ci_grace_seconds: 1 },
  });
  await file();
  await world.run();
  expect((await world.status()).waiting.for).toBe("unchecked_approval");

  github.state.issue(1).comments.pop();
  await github.maintainer.comment(2, "/approve");
  await world.run();
  expect(merged()).toBe(true);
});

test("a flaky check is rerun before any code is changed, once the other jobs allow it", async () => {
  const { github, world, file, head, merged, onBranchPush } = await onGitHub();
  onBranchPush((commit) => [
    github.setCheckRun(commit, "test", "failure"),
    github.setCheckRun(commit, "slow", "in_progress"),
  ]);
  github.onRerun((job) => github.setCheckRun(job.commit, job.name, "success"));
  await file();
  await world.run();
  github.setCheckRun(await head(), "slow", "success");
  await world.run();

  expect([merged(), world.callsOf("implement").length]).toEqual([true, 1]);
});

test("a check that fails again goes to the implementer with its log, a bounded number of times", async () => {
  const { github, world, file, merged, onBranchPush } = await onGitHub({ settings: { max_ci_fix_attempts: 1 } });
  const fail = (commit: string) => github.setCheckRun(commit, "test", "failure", { log: "expected 2, got 3" });
  onBranchPush(fail);
  github.onRerun((job) => fail(job.commit));
  await file();
  await world.run();
  await github.maintainer.comment(1, "/approve");
  await world.run();

  expect(world.prompt("implement")).toContain("expected 2, got 3");
  expect([merged(), world.callsOf("implement").length, (await world.status()).waiting.for]).toEqual([
    false,
    2,
    "failure",
  ]);
});

test("where reviews are required, an admin's token merges nothing until they are given", async () => {
  const { github, world, file, merged } = await onGitHub();
  github.state.roles.set("pipeline", "admin");
  await github.protect({ approvals: 1 });
  await file();
  await world.run();
  expect(merged()).toBe(false);
  expect(await world.inbox()).toMatchObject([{ for: "merge", detail: expect.stringMatching(/review/i) }]);

  await github.maintainer.review(2, { state: "approved" });
  await world.run();
  expect(merged()).toBe(true);
});

test("a person's feedback is sent to the agent once, and their request stands until they approve", async () => {
  const { github, world, file, merged } = await onGitHub({ settings: { merge: "manual" } });
  await file();
  await world.run();
  const inline = [{ path: "issue-1.txt", line: 1, body: "Rename this." }];
  await github.maintainer.review(2, { state: "changes", body: "Needs a test.", inline });
  await github.outsider.review(2, { state: "changes", body: "outsider-words" });
  await world.run();
  await world.run();
  expect(world.callsOf("implement")).toHaveLength(2);
  expect(world.prompt("implement")).toMatch(/Needs a test\.[\s\S]*Rename this\./);
  expect(world.prompt("implement")).not.toContain("outsider-words");
  expect(merged()).toBe(false);

  await github.maintainer.review(2, { state: "approved" });
  await world.run();
  expect([merged(), world.callsOf("implement").length]).toEqual([true, 2]);
});

test("commits that a person pushes are never overwritten, and are reviewed before they merge", async () => {
  const { github, world, file } = await onGitHub();
  const push = (name: string) => async () =>
    void (await github.maintainer.push("hydraflow/issue-1", { [name]: "by hand" }));
  world.script.implement = [{}, async ({ write }) => push("during-rework.txt")().then(() => write("fix.txt", "x"))];
  world.script.review = [{ verdict: "changes" }, push("after-review.txt"), {}];
  await file();
  await world.run();

  expect(world.prompt("review")).toContain("after-review.txt");
  expect(world.files()).toEqual(expect.arrayContaining(["after-review.txt", "during-rework.txt", "fix.txt"]));
});

test("the base is pushed into the branch where protection demands it, and the new head is checked", async () => {
  const { github, world, file, merged, onBranchPush } = await onGitHub();
  const checked: string[] = [];
  onBranchPush((commit) => checked.push(commit) && github.setStatus(commit, "test", "success"));
  await github.protect({ checks: ["test"], upToDate: true });
  world.script.review = async () => void (await github.maintainer.push("main", { "other.txt": "x" }));
  await file();
  await world.run();

  expect([merged(), checked.length, world.callsOf("review").length]).toEqual([true, 2, 1]);
});

test("a draft waits, and a merge queue is joined, and left again at /pause", async () => {
  const { github, world, file, labels } = await onGitHub();
  github.setRuleset({ mergeQueue: true });
  world.script.review = () => void Object.assign(github.state.pull(2).pull, { draft: true });
  await file();
  await world.run();
  expect((await world.status()).waiting).toMatchObject({ for: "merge", detail: expect.stringMatching(/draft/i) });

  github.state.pull(2).pull.draft = false;
  await world.run();
  expect(labels()).toEqual(["hydraflow-review"]);
  await github.maintainer.comment(1, "/pause");
  await world.run();
  github.runMergeQueue();
  expect(github.state.pull(2).state).toBe("open");

  await github.maintainer.comment(1, "/resume");
  await world.run();
  github.runMergeQueue();
  await world.run();
  expect(labels()).toEqual(["hydraflow-fixed"]);
});
