import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";
import { Raw } from "../../support/scripted-agent.ts";

test("a failed check goes back to the agent with its output, and leaves no trace in the history", async () => {
  const world = await createGitWorld({
    settings: { check_command: "! grep 'attempt 0' issue-$ISSUE_NUMBER.txt", merge_method: "rebase" },
  });
  await world.file();
  await world.run();

  expect(world.roles()).toEqual(["triage", "plan", "implement", "implement", "review"]);
  expect(world.prompt("implement")).toContain("attempt 0");
  expect(world.prompt("implement")).not.toContain("untouched base");
  expect(world.git("log", "--format=%s")).toBe("Add the file\nStart");
});

test("a change that never passes the check ends with a person, who is shown its output", async () => {
  const world = await createWorld({
    settings: { check_command: "echo 2 tests are red; test ! -e issue-1.txt", max_issue_attempts: 2 },
  });
  await world.file();
  await world.run();

  expect(world.callsOf("implement")).toHaveLength(2);
  expect(await world.show()).toMatchObject({ labels: ["hitl-escalation", "hydraflow-hitl"], pull_request: null });
  expect(await world.lastComment()).toMatch(/@operator[\s\S]*2 tests are red/);
  expect(await world.diff()).toContain("+attempt 1");
});

test("an implementer that says done and changed nothing opens no pull request", async () => {
  const world = await createWorld({ script: { implement: () => ({}) }, settings: { max_issue_attempts: 2 } });
  await world.file();
  await world.run();

  expect(world.callsOf("implement")).toHaveLength(2);
  expect(await world.show()).toMatchObject({ stage: "hitl", pull_request: null });
});

test.each([
  ["triage", "crashes", new Raw("", 1)],
  ["review", "answers in prose", new Raw("Looks good to me, approved!\n")],
  ["review", "breaks the schema", { verdict: "lgtm" }],
  ["plan_review", "breaks the schema", { passed: "yes" }],
])("a %s run that %s is a failed attempt, and then needs a person", async (role, _how, answer) => {
  const world = await createWorld({ script: { plan: { complexity_score: 9 }, [role]: answer } });
  await world.file();
  await world.run();

  expect(world.callsOf(role)).toHaveLength(3);
  expect(await world.status()).toMatchObject({ stage: "hitl", waiting: { for: "failure" } });
  expect(world.files()).toEqual(["README.md"]);
});

test("review's findings are reworked on the same pull request", async () => {
  const world = await createWorld({
    script: { review: [{ verdict: "changes", findings: ["Handle an empty list."] }, {}] },
  });
  await world.file();
  await world.run();

  expect(world.roles()).toEqual(["triage", "plan", "implement", "review", "implement", "review"]);
  expect(world.prompt("implement")).toContain("Handle an empty list.");
  expect((await world.show()).pull_request).toMatchObject({ number: 1, state: "merged" });
  expect(world.read("issue-1.txt")).toBe("attempt 1\n");
});

test("rework is bounded", async () => {
  const world = await createWorld({
    script: { review: { verdict: "changes", findings: ["Still wrong."] } },
    settings: { max_review_fix_attempts: 1 },
  });
  await world.file();
  await world.run();

  expect(world.callsOf("implement")).toHaveLength(2);
  expect(await world.stage()).toBe("hitl");
  expect(await world.lastComment()).toContain("Still wrong.");
});

test("a route-back is researched before it is planned again, and route-backs are bounded", async () => {
  const world = await createWorld({
    script: { implement: { outcome: "replan", summary: "That module is gone." } },
    settings: { max_route_backs: 1 },
  });
  await world.file();
  await world.run();

  const again = ["research", "discover", "discover_check", "plan", "implement"];
  expect(world.roles()).toEqual(["triage", "plan", "implement", ...again]);
  expect(world.prompt("plan")).toContain("That module is gone.");
  expect(await world.stage()).toBe("hitl");
  expect((await world.explain()).gate).toMatchObject([{ research: false }, { research: true }]);
});

test("what setup makes is there for the check, and neither that nor a read-only role's edits are committed", async () => {
  const meddle = ({ write }) => write("meddled.txt", "x");
  const world = await createGitWorld({
    script: { plan: meddle, review: (call) => meddle(call) ?? (call.nth === 0 ? { verdict: "changes" } : {}) },
    settings: { setup_command: "touch built", check_command: "test -f built && touch report" },
  });
  await world.file();
  await world.run();

  expect(world.git("ls-files")).toBe("README.md\nissue-1.txt");
});

test("the check sees what setup builds from the change, not from the base", async () => {
  const world = await createGitWorld({
    files: { ".gitignore": "built\n", source: "good\n" },
    script: { implement: ({ write }) => write("source", "broken\n") },
    settings: { setup_command: "cp source built", check_command: "grep good built", max_issue_attempts: 1 },
  });
  await world.file();
  await world.run();

  expect(await world.show()).toMatchObject({ stage: "hitl", pull_request: null });
});

test("a setup command that fails on the untouched base pauses the repository and spends no attempt", async () => {
  const world = await createGitWorld({ settings: { setup_command: "echo no compiler; false", max_issue_attempts: 1 } });
  await world.file();
  await world.run();

  expect(world.roles()).toEqual(["triage", "plan"]);
  const waiting = { for: "setup", detail: expect.stringContaining("no compiler") };
  expect(await world.status()).toMatchObject({ stage: "implement", waiting });

  world.configure({ setup_command: "true", teardown_command: `touch ${join(world.folder, "torn-down")}` });
  await world.run();
  expect(await world.stage()).toBe("merged");
  expect(existsSync(join(world.folder, "torn-down"))).toBe(true);
});

test("an unavailable provider pauses the issue and spends no attempt", async () => {
  const world = await createWorld({ script: { plan: [new Raw("", 75), {}] }, settings: { max_issue_attempts: 1 } });
  await world.file();
  const { stderr } = await world.run();

  expect(stderr).toContain("unavailable");
  expect(await world.stage()).toBe("merged");
});
