import { join } from "node:path";
import { expect, test } from "vitest";
import { UsageError } from "../../src/domain/errors.ts";
import { assertUsable, currentBranch, findCheckout } from "../../src/git/checkout.ts";
import { scratchFolder, scratchRepository } from "../support/git.ts";

test("a folder in a linked work tree leads to its root and to the shared git directory", async () => {
  const { root, git } = scratchRepository({ "src/a": "" });
  const linked = join(scratchFolder(), "linked");
  git("worktree", "add", "--detach", linked);
  expect(await findCheckout(join(linked, "src"))).toEqual({ root: linked, gitDir: join(root, ".git") });
  expect([await currentBranch(root), await currentBranch(linked)]).toEqual(["main", undefined]);
});

test("a folder outside any checkout is a usage error", async () => {
  await expect(findCheckout(scratchFolder())).rejects.toBeInstanceOf(UsageError);
});

test("a missing base is refused by name", async () => {
  const { root } = scratchRepository();
  await assertUsable(root, "main");
  await expect(assertUsable(root, "trunk")).rejects.toThrow(/"trunk"/);
});
