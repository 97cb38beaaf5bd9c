import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { branchesFor, fixture } from "./fixture.ts";

test("a branch is followed as it is pushed, packed and deleted", async () => {
  const { user, repository, start, change } = await fixture();
  const commit = await change({ "b.txt": "two\n" });
  await repository.push(branchesFor(1), commit, undefined);
  expect(await repository.fetch(branchesFor(1))).toEqual({ base: start, branch: commit });
  user.git("pack-refs", "--all");
  expect(await repository.fetch(branchesFor(1))).toEqual({ base: start, branch: commit });
  user.git("branch", "-D", branchesFor(1).head);
  expect(await repository.fetch(branchesFor(1))).toEqual({ base: start, branch: undefined });
});

test("a commit that reached the mirror without its files is fetched again", async () => {
  const { user, mirror, repository, checkout, read } = await fixture();
  user.write({ "a.txt": "later\n" });
  user.git("add", "a.txt");
  const commit = user.commit();
  const object = join("objects", commit.slice(0, 2), commit.slice(2));
  cpSync(join(user.root, ".git", object), join(mirror, object));
  await checkout((await repository.fetch(branchesFor(1))).base);
  expect(read("a.txt")).toBe("later\n");
});
