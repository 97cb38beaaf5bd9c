import { expect, test } from "vitest";
import { runGit, scratchClone, scratchRepository } from "../support/git.ts";
import { branchesFor, fixture } from "../workspace/fixture.ts";
import { land } from "./land.ts";

type User = ReturnType<typeof scratchRepository>;

const cloned =
  (...flags: string[]) =>
  (origin: User) => {
    origin.commit({ "a.txt": "two\n", "deep/c.txt": "old\n" });
    origin.commit({ "a.txt": "three\n", "deep/c.txt": "new\n" });
    origin.git("config", "uploadpack.allowFilter", "true");
    origin.git("config", "uploadpack.allowAnySHA1InWant", "true");
    return scratchClone(origin.root, ...flags);
  };

test.each([
  ["shallow", cloned("--depth=1")],
  ["blobless", cloned("--filter=blob:none")],
  ["treeless", cloned("--filter=tree:0")],
  ["sparse and blobless", cloned("--filter=blob:none", "--sparse")],
  ["SHA-256", () => scratchRepository({ "deep/c.txt": "new\n" }, "main", "--object-format=sha256")],
])("in a %s repository, a change is checked and lands on a base that has moved", async (_kind, prepare) => {
  const world = await fixture({ prepare });
  const { user, repository, change, check } = world;
  await repository.assertUsable();
  const head = await change({ "b.txt": "b\n" });
  user.commit({ "a.txt": "four\n" });
  const { base } = await repository.fetch(branchesFor(1));
  const command = "cat deep/c.txt; git log --oneline > /dev/null && git diff --numstat origin/main";
  expect((await check(command, (await repository.merge(head, base)).commit, base)).output).toBe("new\n1\t0\tb.txt\n");

  expect(await land(world, head)).toEqual({ kind: "merged" });
  expect(user.git("show", "main:a.txt", "main:b.txt")).toBe("four\nb");
  runGit(user.root, "fsck", "--connectivity-only");
});

test("a partial clone needs no origin while it holds the base's files, and stays partial", async () => {
  const world = await fixture({
    prepare: (origin) => {
      const clone = cloned("--filter=blob:none")(origin);
      clone.git("remote", "set-url", "origin", "file:///nowhere");
      return clone;
    },
  });
  expect(await land(world, await world.change({ "b.txt": "b\n" }))).toEqual({ kind: "merged" });
  expect(world.user.git("rev-list", "--objects", "--missing=print", "main")).toMatch(/^\?/m);
});

test("history that the user adds to a shallow clone reaches the checks", async () => {
  const { user, check } = await fixture({ prepare: cloned("--depth=1") });
  user.git("fetch", "--unshallow");
  expect((await check("git rev-list --count HEAD")).output).toBe("3\n");
});
