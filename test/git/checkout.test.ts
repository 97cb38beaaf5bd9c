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

test("a missing base, submodules and LFS are each refused by name", async () => {
  const { root, git, commit, first } = scratchRepository({ ".gitattributes": "# *.bin filter=lfs\n" });
  await assertUsable(root, "main");
  await expect(assertUsable(root, "trunk")).rejects.toThrow(/"trunk"/);
  commit({ "art/.gitattributes": "*.png filter=lfs -text\n" });
  await expect(assertUsable(root, "main")).rejects.toThrow(/Git LFS/);
  git("update-index", "--add", "--cacheinfo", `160000,${first},library`);
  git("commit", "-m", "Add a submodule");
  await expect(assertUsable(root, "main")).rejects.toThrow(/submodules/);
});

test.each([
  ["shallow", "--depth=1"],
  ["partial", "--filter=blob:none"],
])("a %s clone is refused", async (kind, flag) => {
  const { root, git, commit } = scratchRepository();
  commit();
  git("config", "uploadpack.allowFilter", "true");
  const clone = join(scratchFolder(), "clone");
  git("clone", flag, `file://${root}`, clone);
  await expect(assertUsable(clone, "main")).rejects.toThrow(`${kind} clone`);
});
