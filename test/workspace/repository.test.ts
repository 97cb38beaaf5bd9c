import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { filesWithSecrets } from "../../src/domain/rules/secrets.ts";
import { writeFiles } from "../support/git.ts";
import { branchesFor, fixture } from "./fixture.ts";

test("a base with a slash in its name is followed, even when it is force-moved", async () => {
  const { user, repository, start } = await fixture({ base: "release/2.x" });
  const moved = user.commit({ "b.txt": "b" });
  expect(await repository.fetch(branchesFor(1, "release/2.x"))).toEqual({ base: moved, branch: undefined });
  user.git("reset", "--hard", start);
  expect((await repository.fetch(branchesFor(1, "release/2.x"))).base).toBe(start);
});

test("a fetch that is asked for during another sees what was committed in between", async () => {
  const { user, repository } = await fixture();
  const earlier = [1, 2, 3].map((issue) => repository.fetch(branchesFor(issue)));
  await new Promise((resolve) => setTimeout(resolve, 5));
  const moved = user.commit();
  expect((await repository.fetch(branchesFor(4))).base).toBe(moved);
  await Promise.all(earlier);
});

test("a stale ref lock, packed refs and a deleted mirror do not stop a fetch", async () => {
  const { user, repository, mirror, mirrorGit, change } = await fixture();
  writeFiles(mirror, { "refs/remotes/forge/base.lock": "" });
  const base = user.commit();
  expect((await repository.fetch(branchesFor(1))).base).toBe(base);
  mirrorGit("pack-refs", "--all");
  expect((await repository.fetch(branchesFor(1))).base).toBe(base);
  const unpushed = await change({ "b.txt": "b" });
  rmSync(mirror, { recursive: true });
  expect((await repository.fetch(branchesFor(1))).base).toBe(base);
  expect(await repository.has(unpushed)).toBe(false);
});

test("a push never overwrites what someone else pushed, and can be repeated", async () => {
  const { user, repository, change } = await fixture();
  const ours = await change({ "b.txt": "b" });
  expect(await repository.push(branchesFor(1), ours, undefined)).toBe(true);
  expect(await repository.push(branchesFor(1), ours, undefined)).toBe(true);
  const theirs = user.commit();
  user.git("branch", "-f", "hydraflow/issue-1", theirs);
  expect(await repository.push(branchesFor(1), ours, ours)).toBe(false);
  expect(await repository.push(branchesFor(1), ours, undefined)).toBe(false);
  expect((await repository.fetch(branchesFor(1))).branch).toBe(theirs);
  expect(await repository.push(branchesFor(1), ours, theirs)).toBe(true);
  user.git("branch", "-D", "hydraflow/issue-1");
  expect((await repository.fetch(branchesFor(1))).branch).toBeUndefined();
});

test("a push runs none of the user's hooks, and ignores an inherited GIT_DIR", async () => {
  const { user, repository, change } = await fixture();
  writeFiles(user.root, { ".git/hooks/.keep": "" });
  for (const hook of ["pre-receive", "update", "reference-transaction"]) {
    writeFileSync(join(user.root, ".git/hooks", hook), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  }
  vi.stubEnv("GIT_DIR", join(user.root, "nowhere"));
  vi.stubEnv("GIT_OBJECT_DIRECTORY", join(user.root, "nowhere"));
  expect(await repository.push(branchesFor(1), await change({ "b.txt": "b" }), undefined)).toBe(true);
  expect(existsSync(join(user.root, ".git/refs/heads/hydraflow/issue-1"))).toBe(true);
});

test("a push to a branch that the user has checked out is refused with git's reason", async () => {
  const { user, repository, change, start } = await fixture();
  user.git("switch", "-c", "hydraflow/issue-1");
  await expect(repository.push(branchesFor(1), await change({ "b.txt": "b" }), start)).rejects.toThrow(/checked out/);
});

test("a diff leaves out what the base did since, and a rename lists both paths", async () => {
  const { user, repository, change, start } = await fixture();
  const head = await change({ "a.txt": null, "né w.txt": "one\n" });
  user.commit({ "other.txt": "other" });
  const { base } = await repository.fetch(branchesFor(1));
  expect(await repository.changedFiles(base, head)).toEqual(["a.txt", "né w.txt"]);
  expect(await repository.diff(base, head)).toContain("rename to né w.txt");
  expect(await repository.mergeBase(base, head)).toBe(start);
  expect(await repository.contains(head, start)).toBe(true);
  expect(await repository.contains(start, head)).toBe(false);
  expect(await repository.contains(head, "1".repeat(40))).toBe(false);
  expect(await repository.sameTree(head, start)).toBe(false);
});

test("the size of a change counts lines, and names a rename and a binary file as such", async () => {
  const { repository, change, start } = await fixture();
  const head = await change({ "a.txt": null, "né\tw.txt": "one\n", ".gitignore": "a\nb\n", "logo.png": "\0\x01" });
  expect(await repository.diffStat(start, head)).toEqual([
    { path: ".gitignore", added: 2, removed: 1, binary: false },
    { path: "logo.png", added: 0, removed: 0, binary: true },
    { path: "a.txt → né\tw.txt", added: 0, removed: 0, binary: false },
  ]);
});

test("a file is read as a commit has it, and a folder or a missing path gives nothing", async () => {
  const { repository, start } = await fixture({ files: { "ci/a b.yml": "jobs:\n" } });
  const read = (path: string) => repository.readFile(start, path);
  expect(await Promise.all(["ci/a b.yml", "ci", "none"].map(read))).toEqual(["jobs:\n", undefined, undefined]);
});

test("a secret is found in a draft's history though a later commit removes it", async () => {
  const { open, start, change } = await fixture();
  const leaking = await change({ "config.txt": "invented-secret\n" });
  const mended = await change({ "config.txt": "nothing\n" }, leaking);
  const patches = await open({ database_url: "postgres://unused" }).sharedCommits?.patches(start, mended);
  expect(filesWithSecrets(patches ?? "", ["invented-secret"])).toEqual(["config.txt"]);
});
