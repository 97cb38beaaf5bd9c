import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildEnvironment } from "../../src/process/environment.ts";
import { branchesFor, fixture, signal } from "./fixture.ts";

test("a check sees the commit, the copied files and what setup makes, and nothing that the agent left", async () => {
  const { user, change, check, write, agentGit } = await fixture({
    settings: { setup_command: "cp a.txt built.log", workspace: { copy_files: ["local.log"] } },
    prepare: (user) => user.write({ "local.log": "the user's\n" }),
  });
  const commit = await change({ "a.txt": "two\n", "left.log": "", "local.log": "the agent's\n" });
  write({ "a.txt": "uncommitted\n" });
  agentGit("tag", "planted");
  const { output } = await check("ls -A; cat built.log local.log; git tag; touch report.log", commit);
  expect(output).toBe(".git\n.gitignore\na.txt\nbuilt.log\nlocal.log\ntwo\nthe user's\n");
  expect((await check("test ! -e report.log", commit)).passed).toBe(true);
  expect(user.git("status", "--short")).toBe("");
});

test("a check and the agent have the tags, the base and origin's copy of it", async () => {
  const { change, check, agentGit } = await fixture({
    base: "release/2.x",
    prepare: (user) => void user.git("tag", "--annotate", "v2.0", "--message", "Release"),
  });
  const commit = await change({ "b.txt": "b" });
  const names = "$BASE_BRANCH origin/$BASE_BRANCH origin/HEAD";
  const command = `git describe; for base in ${names}; do git diff --name-only $base...HEAD; done; git status --short`;
  expect((await check(command, commit)).output).toBe(`v2.0-1-g${commit.slice(0, 7)}\nb.txt\nb.txt\nb.txt\n`);
  expect(agentGit("describe", "origin/release/2.x")).toBe("v2.0");
});

test("a command gets only the listed variables, and the end of its output is kept", async () => {
  const { check } = await fixture({ settings: { workspace: { env: ["LISTED"] } } });
  const { passed, output } = await check('seq 20000; echo "$ISSUE_NUMBER:$LISTED:$UNLISTED:$CI"');
  expect([passed, output.length, output.slice(-21)]).toEqual([true, 16_000, "20000\n1:listed::true\n"]);
});

test("colour codes are taken out of a command's output", async () => {
  const { check } = await fixture();
  expect((await check("printf '\\033[31mFAIL\\033[39m totals'")).output).toBe("FAIL totals\n");
});

test("CI is true, unless the user passes their own", () => {
  expect(buildEnvironment({ CI: "false" }, { names: [] }).CI).toBe("true");
  expect(buildEnvironment({ CI: "false" }, { names: ["CI"] }).CI).toBe("false");
});

test("a check that hangs fails, and its folder is torn down and deleted though the teardown fails", async () => {
  const { check, state } = await fixture({
    settings: { check_timeout: 0.5, teardown_command: "touch ../down; false" },
  });
  expect(await check("sleep 60")).toEqual({
    command: "check_command",
    passed: false,
    output: "check_command timed out.",
  });
  expect(readdirSync(join(state, "checks"))).toEqual(["down"]);
});

test("a failed setup ends the check, and a failed teardown does not keep a workspace", async () => {
  const { check, workspace } = await fixture({ settings: { setup_command: "exit 3", teardown_command: "false" } });
  expect(await check("true")).toMatchObject({ command: "setup_command", passed: false });
  await workspace.remove();
  expect(existsSync(workspace.directory)).toBe(false);
});

test.each([
  ["is not run again for the implementer's own edits", undefined, 1],
  ["is run again after a check's teardown", "true", 2],
])("in the workspace, setup %s", async (_when, teardown_command, runs) => {
  const { workspace, change, check, checkout, path } = await fixture({
    settings: { setup_command: "echo ran >> setup.log", teardown_command },
  });
  await workspace.setup(signal);
  const commit = await change({ "a.txt": "two\n" });
  await check("false", commit);
  await checkout(commit);
  await workspace.setup(signal);
  expect(readFileSync(path("setup.log"), "utf8")).toBe("ran\n".repeat(runs));
});

test("in the workspace, setup is run again once the base has been merged in", async () => {
  const { user, repository, workspace, change, checkout, read } = await fixture({
    settings: { setup_command: "cp a.txt built.log" },
  });
  await workspace.setup(signal);
  const unpushed = await change({ "b.txt": "b" });
  user.commit({ "a.txt": "newer\n" });
  const { base } = await repository.fetch(branchesFor(1));
  await checkout((await repository.merge(unpushed, base)).commit, base);
  await workspace.setup(signal);
  expect(read("built.log")).toBe("newer\n");
});

test("an agent's base is where its work left it, so that it cannot merge a newer one unseen", async () => {
  const { user, repository, start, change, checkout, check, agentGit } = await fixture();
  const head = await change({ "b.txt": "b" });
  user.commit({ "customers.csv": "" });
  const { base } = await repository.fetch(branchesFor(1));
  await checkout(head, base);
  expect(agentGit("rev-parse", "origin/main")).toBe(start);
  const { output } = await check("git rev-parse origin/main; git symbolic-ref refs/remotes/origin/HEAD", head, base);
  expect(output).toBe(`${base}\nrefs/remotes/origin/main\n`);
});
