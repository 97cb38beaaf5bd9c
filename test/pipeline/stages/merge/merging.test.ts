import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually } from "../../../support/eventually.ts";
import { createGitWorld, createWorld } from "../../../support/in-process/world.ts";

test.each(["trunk", "release/2.x"])(
  "the default branch %s is the base, even after the user leaves it",
  async (branch) => {
    const world = await createGitWorld({ branch });
    await world.file();
    world.git("switch", "--create", "experiment");
    await world.run();

    expect(world.git("show", `${branch}:issue-1.txt`)).toBe("attempt 0");
    expect(world.git("ls-files")).toBe("README.md");
  },
);

test("planning and implementing see a base that has moved", async () => {
  const seen: string[] = [];
  const world = await createWorld();
  world.script.triage = () => world.commit({ "news.txt": "first" });
  world.script.plan = ({ read }) => {
    seen.push(read("news.txt"));
    world.commit({ "news.txt": "second" });
  };
  world.script.implement = ({ read, write }) => {
    seen.push(read("news.txt"));
    write("change.txt", "x");
  };
  await world.file();
  await world.run();

  expect(seen).toEqual(["first", "second"]);
});

test("a conflict goes back to the implementer, and the result is reviewed again", async () => {
  const world = await createGitWorld({ files: { "list.txt": "start\n" } });
  world.script.implement = [
    ({ write }) => write("list.txt", "ours\n"),
    () => ({}),
    ({ read, write }) => {
      expect(read("list.txt")).toMatch(/<<<<<<<[\s\S]*ours[\s\S]*theirs/);
      write("list.txt", "ours and theirs\n");
    },
  ];
  world.script.review = [() => world.commit({ "list.txt": "theirs\n" }), {}];
  await world.file();
  await world.run();

  expect(world.roles().slice(2)).toEqual(["implement", "review", "implement", "implement", "review"]);
  expect(world.prompt("implement")).toContain("Conflict markers are left in: list.txt");
  expect(world.read("list.txt")).toBe("ours and theirs\n");
});

test("two changes that pass alone and fail together are never both merged", async () => {
  const world = await createWorld({
    settings: { check_command: "! test -f issue-1.txt -a -f issue-2.txt", max_issue_attempts: 1 },
  });
  world.script.review = () =>
    eventually(() => void expect(world.calls.filter(({ role }) => role === "review")).toHaveLength(2));
  await world.file();
  await world.file();
  await world.run();

  expect([await world.stage(1), await world.stage(2)].sort()).toEqual(["hitl", "merged"]);
  expect(world.files()).toEqual(["README.md", expect.stringMatching(/^issue-\d\.txt$/)]);
});

test("many issues merge one at a time, within the limit on open pull requests", async () => {
  const world = await createWorld({ settings: { max_open_pull_requests: 2, max_workers: 4 } });
  const open: number[] = [];
  world.script.review = () => void open.push(world.branches().length - 1);
  for (let count = 0; count < 6; count++) await world.file();
  await world.run();

  expect(world.files().filter((path) => path.startsWith("issue-"))).toHaveLength(6);
  expect(world.calls).toHaveLength(24);
  expect(Math.max(...open)).toBeLessThanOrEqual(2);
});

test("a commit pushed after the review is checked and reviewed before it merges", async () => {
  const world = await createWorld({ settings: { check_command: "true" } });
  world.script.review = [() => world.push("hydraflow/issue-1", { "extra.txt": "by hand" }), {}];
  await world.file();
  await world.run();

  expect(world.callsOf("review")).toHaveLength(2);
  expect(world.prompt("review")).toContain("by hand");
  expect(world.read("extra.txt")).toBe("by hand");
});

test("an objection written during the review is seen before anything merges", async () => {
  const world = await createWorld({ settings: { max_review_fix_attempts: 0 } });
  world.script.review = [
    async () => void (await world.comment("Stop, that file is generated.")),
    { verdict: "changes" },
  ];
  await world.file();
  await world.run();

  expect(world.prompt("review")).toContain("that file is generated");
  expect(await world.stage()).toBe("hitl");
});

test("a clean merge of the base into the branch needs no second review", async () => {
  const world = await createGitWorld();
  world.script.review = () => {
    world.commit({ "other.txt": "x" });
    world.git("switch", "hydraflow/issue-1");
    world.git("merge", "--no-edit", "main");
    world.git("switch", "main");
  };
  await world.file();
  await world.run();

  expect(world.callsOf("review")).toHaveLength(1);
  expect(await world.stage()).toBe("merged");
});

test("an issue whose branch a person merged by hand is closed as merged", async () => {
  const world = await createGitWorld({ settings: { merge: "manual" } });
  await world.file();
  await world.run();
  expect(await world.status()).toMatchObject({ stage: "hitl", waiting: { for: "merge_approval" } });

  world.git("merge", "hydraflow/issue-1");
  await world.run();
  expect(await world.show()).toMatchObject({ state: "closed", labels: ["hydraflow-fixed"] });
});

test("uncommitted changes and ignored files are intact, and a merge that they block waits and says so", async () => {
  const world = await createGitWorld({
    files: { ".gitignore": "local.txt\n", "notes.txt": "old\n" },
    script: {
      implement: ({ write }) => {
        write(".gitignore", "");
        write("local.txt", "the agent's");
      },
    },
  });
  world.git("config", "merge.autoStash", "true");
  world.write("notes.txt", "unsaved thought\n");
  world.write("local.txt", "the user's");
  await world.file();
  await world.run();

  const waiting = { for: "merge", detail: expect.stringContaining("local.txt") };
  expect(await world.status()).toMatchObject({ stage: "review", waiting });
  expect(world.read("local.txt")).toBe("the user's");

  world.start();
  rmSync(join(world.root, "local.txt"));
  await world.until(async () => expect(await world.stage()).toBe("merged"));
  expect(world.read("notes.txt")).toBe("unsaved thought\n");
  expect(world.callsOf("review")).toHaveLength(1);
});
