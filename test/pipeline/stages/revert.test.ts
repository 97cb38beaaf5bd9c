import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { onGitHub } from "../../support/in-process/github-world.ts";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";

const REVERTED = { state: "open", stage: "hitl", waiting: { for: "reverted" } };

test.each([
  ["squash", "stood still"],
  ["merge", "stood still"],
  ["rebase", "stood still"],
  ["rebase", "moved"],
])(
  "/revert takes out all that merged by %s onto a base that %s, and nothing else, with no run",
  async (merge_method, base) => {
    const world = await createGitWorld({ settings: { merge_method, check_command: "true" } });
    const commitBefore = () => world.commit({ "before.txt": "x" });
    if (base !== "moved") commitBefore();
    world.script.implement = ({ nth, write }) => write(`file-${nth}.txt`, "x");
    world.script.review = [{ verdict: "changes" }, base === "moved" ? commitBefore : {}];
    await world.file();
    await world.run();
    world.commit({ "after.txt": "x" });
    const runs = world.calls.length;

    await world.comment("/revert It broke the cart.");
    await world.run();
    expect(world.git("ls-files").split("\n")).toEqual(["README.md", "after.txt", "before.txt"]);
    expect(world.git("log", "-1", "--format=%B")).toMatch(/^Revert "Add the file"\n\nThis reverts commit \w{40}\./);
    expect(await world.status()).toMatchObject(REVERTED);
    expect(await world.lastComment()).toContain("> It broke the cart.");
    expect([world.calls.length, world.git("branch", "--list", "hydraflow/*")]).toEqual([runs, ""]);
  },
);

test("a reverted issue is planned again with the reason, and merges a second time", async () => {
  const world = await createGitWorld();
  await world.file();
  await world.run();
  await world.comment("/revert slow");
  await world.run();
  await world.comment("/revert");
  await world.run();
  expect(await world.lastComment()).toContain("reverted already");

  await world.comment("/resume");
  await world.run();
  expect(world.roles().slice(4)).toEqual(["plan", "implement", "review"]);
  expect(world.prompt("plan")).toContain("/revert slow");
  expect([await world.stage(), world.read("issue-1.txt")]).toEqual(["merged", "attempt 1\n"]);
});

test("/steer on a reverted issue plans it again with the guidance", async () => {
  const world = await merged();
  await world.comment("/revert");
  await world.run();
  await world.comment("/steer Cache the prices.");
  await world.run();
  expect(world.roles().slice(4)).toEqual(["plan", "implement", "review"]);
  expect(world.prompt("plan")).toContain("Cache the prices.");
  expect(JSON.stringify((await world.explain()).story)).not.toContain("There is no plan to implement");
});

test.each([
  { kind: "in its lines", files: { list: "a\n" } },
  { kind: "that merge=union would hide", files: { list: "a\n", ".gitattributes": "list merge=union\n" } },
  { kind: "in a file that it deletes", files: {} },
])("a revert with a conflict $kind is resolved by the implementer, and reviewed", async ({ files }) => {
  const world = await createGitWorld({ files });
  world.script.implement = [({ write }) => write("list", "a\nb\n"), ({ write }) => write("list", "a\nc\n")];
  await world.file();
  await world.run();
  world.commit({ list: "a\nb\nc\n" });
  await world.comment("/revert");
  await world.run();

  expect(world.roles().slice(4)).toEqual(["implement", "review"]);
  for (const role of ["implement", "review"])
    expect(world.prompt(role)).toMatch(/This is a revert.*## Conflicts.*list/s);
  expect(world.read("list")).toBe("a\nc\n");
  expect(await world.status()).toMatchObject(REVERTED);
});

test.each(["by the pipeline", "by hand"])("a revert keeps what the base had too, merged %s", async (how) => {
  const world = await createGitWorld({ settings: { merge: "manual" } });
  world.script.implement = ({ nth, write }) => write(nth === 0 ? "helper" : "mine", "x");
  world.script.review = [{ verdict: "changes" }, {}];
  await world.file();
  await world.run();
  world.commit({ helper: "x" });
  if (how === "by hand") world.git("merge", "--no-edit", "hydraflow/issue-1");
  else await world.comment("/approve");
  await world.run();
  world.configure({ merge: "auto" });
  await world.comment("/revert");
  await world.run();
  expect(world.git("ls-files")).toBe("README.md\nhelper");
});

test("where it is not certain what a person's merge brought, nothing is reverted", async () => {
  const world = await createGitWorld({ settings: { merge: "manual" } });
  await world.file();
  await world.run();
  world.commit({ "theirs.txt": "x" });
  world.git("switch", "hydraflow/issue-1");
  world.git("merge", "--no-edit", "main");
  world.git("switch", "main");
  world.git("merge", "hydraflow/issue-1");
  await world.run();
  await world.comment("/revert");
  await world.run();
  expect((await world.status()).waiting).toEqual({ for: "failure", detail: expect.stringContaining("`git revert`") });
});

test("a revert goes to the base that has the change, whatever the labels say by now", async () => {
  const world = await createGitWorld({ settings: { by_label: { backport: { base_branch: "old" } } } });
  world.git("branch", "old");
  world.commit({ "issue-1.txt": "attempt 0\n" });
  await world.file("Backport it", { labels: ["backport"] });
  await world.run();
  await world.edit({ removeLabels: ["backport"] });
  await world.comment("/revert");
  await world.run();
  expect([world.git("ls-tree", "--name-only", "old"), world.read("issue-1.txt")]).toEqual(["README.md", "attempt 0\n"]);
});

/** A merged issue, whose change is this one file. */
async function merged(path = "issue-1.txt") {
  const world = await createWorld({ script: { implement: ({ nth, write }) => write(nth ? "more" : path, "x") } });
  await world.file();
  await world.run();
  await world.comment("/approve");
  await world.run();
  return world;
}

test.each([
  ["/abort", "abort"],
  ["/pause", "paused"],
])("%s right after /revert stops it", async (directive, cause) => {
  const world = await merged();
  await world.comment("/revert");
  await world.comment(directive);
  await world.run();
  expect([await world.status(), world.read("issue-1.txt")]).toMatchObject([
    { state: "open", waiting: { for: cause } },
    "x",
  ]);
});

test("a revert that is labelled for triage asks, and goes on with /redo implement", async () => {
  const world = await merged();
  world.configure({ merge: "manual" });
  await world.comment("/revert");
  await world.run();
  await world.edit({ addLabels: ["hydraflow-find"] });
  await world.run();
  expect((await world.status()).waiting.detail).toContain("nothing to plan");

  for (const body of ["/redo implement", "/approve"]) {
    await world.comment(body);
    await world.run();
  }
  expect([await world.status(), world.calls.length]).toMatchObject([REVERTED, 4]);
});

test("/steer right after /revert has an agent finish it", async () => {
  const world = await merged();
  await world.comment("/revert");
  await world.comment("/steer Keep the test.");
  await world.run();
  expect([world.prompt("implement"), world.files()]).toEqual([
    expect.stringContaining("Keep the test."),
    ["README.md", "more"],
  ]);
});

test("the revert of a workflow waits for approval before it is pushed, and can be asked for again once given up", async () => {
  const world = await merged(".github/workflows/ci.yml");
  await world.comment("/revert");
  await world.run();
  expect([(await world.status()).waiting.for, world.branches()]).toEqual(["protected_approval", ["main"]]);

  await world.close();
  await world.run();
  for (const body of ["/revert", "/approve"]) {
    await world.comment(body);
    await world.run();
  }
  expect([await world.status(), world.files()]).toMatchObject([REVERTED, ["README.md"]]);
});

test("a change that a person merged with git is reverted too, once they approve", async () => {
  const world = await createGitWorld({ settings: { merge: "manual" } });
  await world.file();
  await world.run();
  world.git("merge", "hydraflow/issue-1");
  await world.run();
  await world.comment("/revert");
  await world.run();
  expect((await world.status()).waiting.for).toBe("merge_approval");

  await world.comment("/approve");
  await world.run();
  expect(world.git("ls-files")).toBe("README.md");
});

test("a revert that fails the check is never merged", async () => {
  const settings = { check_command: "test -f issue-1.txt || ! test -f user", max_issue_attempts: 1 };
  const world = await createWorld({ settings });
  await world.file();
  await world.run();
  world.commit({ user: "needs it" });
  await world.comment("/revert");
  await world.run();

  expect([(await world.status()).waiting.for, world.files()]).toEqual([
    "failure",
    ["README.md", "issue-1.txt", "user"],
  ]);
});

test("a revert needs no proof under merge: proven, and no budget", async () => {
  const world = await createWorld({ settings: { check_command: "true" } });
  await world.file();
  await world.run();
  world.configure({ merge: "proven", max_daily_cost_usd: 0.1 });
  await world.comment("/revert");
  await world.run();
  expect([await world.status(), world.files()]).toMatchObject([REVERTED, ["README.md"]]);
});

test("/revert of a change that is gone already says so, and on an unmerged issue is refused", async () => {
  const world = await createGitWorld();
  await world.file();
  await world.comment("/revert");
  await world.run();
  expect((await world.show()).comments.at(-1)?.body).toContain("is not merged");

  world.git("revert", "--no-edit", "HEAD");
  await world.comment("/revert");
  await world.run();
  expect(await world.status()).toMatchObject(REVERTED);
  expect(await world.lastComment()).toContain("nothing to take out");
});

test("a base that turns red right after our merge names it, and nothing is reverted until someone asks", async () => {
  const world = await createWorld({ settings: { check_command: "! test -f issue-1.txt -a -f ../outage" } });
  await world.file("Use the new service");
  await world.run();
  writeFileSync(join(world.folder, "outage"), "");
  await world.file();
  await world.run();
  const detail = expect.stringMatching(/before it failed was #1 \(Use the new service\).*`\/revert`/);
  expect(await world.inbox()).toMatchObject([{ for: "base", number: 2, detail }]);
  expect(await world.stage()).toBe("merged");

  await world.comment("/revert");
  await world.run();
  expect([world.files(), world.calls.length]).toEqual([["README.md", "issue-2.txt"], 8]);
});

test("on GitHub the first red merge is named, an outsider cannot revert it, and the revert's pull request closes nothing", async () => {
  const { github, world, file } = await onGitHub();
  const runJob = (commit: string, fails: boolean) => github.setCheckRun(commit, "test", fails ? "failure" : "success");
  let failsOnBranches = false;
  const fails = (commit: string) => "issue-1.txt" in world.model.at(commit).files;
  github.onPush(({ commit, branch }) => runJob(commit, fails(commit) && (branch === "main" || failsOnBranches)));
  github.onRerun(({ commit }) => runJob(commit, fails(commit)));
  for (const next of [false, false, true]) {
    failsOnBranches = next;
    await file();
    await world.run();
  }
  await github.outsider.comment(1, "/revert");
  await world.run();
  expect(await world.inbox()).toMatchObject([
    { for: "base", detail: expect.stringContaining("failed was #1 (Add a file).") },
  ]);

  await github.maintainer.comment(1, "/revert It fails on main.");
  await world.run();
  await world.run();
  expect(github.state.pulls().at(-1)?.body).toMatch(/^Reverts #2, the change for #1/);
  expect(await world.status()).toMatchObject(REVERTED);
  expect(world.files()).toEqual(["README.md", "issue-3.txt", "issue-5.txt"]);
});
