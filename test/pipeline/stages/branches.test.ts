import { expect, test } from "vitest";
import { fold } from "../../../src/domain/journal/fold.ts";
import { summarise } from "../../../src/domain/journal/summary.ts";
import { createGitWorld } from "../../support/in-process/world.ts";

test("an issue keeps its base when base_branch changes, and the next issue takes the new one", async () => {
  const world = await createGitWorld({ settings: { merge: "manual" } });
  await world.file();
  await world.run();
  world.git("branch", "next");
  world.commit({ "later.txt": "on main only\n" });
  world.configure({ base_branch: "next", check_command: 'test "$BASE_BRANCH.$ISSUE_NUMBER" != next.1' });
  await world.file("Another");
  await world.comment("/approve");
  await world.run();
  await world.comment("/approve", 2);
  await world.run();

  expect(world.git("ls-tree", "--name-only", "main").split("\n")).toEqual(["README.md", "issue-1.txt", "later.txt"]);
  expect(world.git("ls-tree", "--name-only", "next").split("\n")).toEqual(["README.md", "issue-2.txt"]);
  expect((await world.explain(1)).branches).toEqual({ base: "main", head: "hydraflow/issue-1" });
  expect((await world.explain(2)).branches).toEqual({ base: "next", head: "hydraflow/issue-2" });
});

test("an issue whose base is gone follows base_branch, and needs its approval again", async () => {
  const world = await createGitWorld({ settings: { merge: "manual" } });
  await world.file();
  await world.run();
  world.git("branch", "--move", "main", "trunk");
  world.configure({ base_branch: "trunk" });
  await world.comment("/approve");
  await world.run();
  expect((await world.status()).waiting).toEqual({
    for: "merge_approval",
    detail: expect.stringMatching(/into trunk/),
  });

  await world.comment("/approve");
  await world.run();
  expect(world.git("show", "trunk:issue-1.txt")).toBe("attempt 0");
  expect(world.roles()).toEqual(["triage", "plan", "implement", "review"]);
});

test("an issue keeps its base while the project's is missing", async () => {
  const world = await createGitWorld({ settings: { merge: "manual" } });
  await world.file();
  await world.run();
  world.git("branch", "next");
  world.configure({ base_branch: "next" });
  await world.file("Another");
  const running = world.start();
  await world.until(async () => expect((await world.status(2)).waiting?.for).toBe("merge_approval"));

  world.git("branch", "--move", "next", "aside");
  world.commit({ "later.txt": "so that there is something to fetch\n" });
  await world.comment("/approve");
  await world.until(async () => expect((await world.status()).waiting?.detail).toContain('no branch "next"'));
  world.git("branch", "--move", "aside", "next");
  await world.until(async () => expect(await world.stage()).toBe("merged"));
  await running.stop();
  expect(world.git("show", "main:issue-1.txt")).toBe("attempt 0");
});

test("the branches that the journal names are the ones that are built on, pushed, merged and shown", async () => {
  const world = await createGitWorld({ settings: { plan_approval: "manual", merge: "manual" } });
  world.git("branch", "release/1.x");
  world.commit({ "later.txt": "on main only\n" });
  await world.file();
  await world.run();

  const { store, name: repo } = await world.project();
  const claim = await store.journals.claim({ repo, number: 1 });
  const entries = await store.journals.read(claim);
  const event = { type: "branched", base: "release/1.x", head: "fix/größe" } as const;
  const entry = { seq: entries.length + 1, at: world.clock.now(), event };
  await store.journals.append(claim, [entry], summarise(fold([...entries, entry])));

  await world.comment("/approve");
  await world.run();
  expect((await world.show()).pull_request).toMatchObject({ state: "open", branch: "fix/größe" });
  expect(world.git("branch", "--list", "hydraflow/*")).toBe("");

  await world.comment("/approve");
  await world.run();
  expect(world.git("ls-tree", "--name-only", "release/1.x").split("\n")).toEqual(["README.md", "issue-1.txt"]);
  expect(world.git("ls-tree", "--name-only", "main").split("\n")).toEqual(["README.md", "later.txt"]);
  expect(world.git("branch", "--list", "fix/*")).toBe("");
});
