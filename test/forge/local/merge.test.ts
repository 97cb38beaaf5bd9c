import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { Database } from "../../../src/store/database.ts";
import { runGit, scratchFolder } from "../../support/git.ts";
import { BRANCH, propose } from "../contract.ts";
import { localFixture } from "./fixture.ts";

const MERGED = { kind: "merged" };
const refused = (words: string) => ({ kind: "refused", reason: expect.stringContaining(words) });
const read = (...path: string[]) => readFileSync(join(...path), "utf8");

it("updates the checkout around the user's edits, whatever their git settings and hooks", async () => {
  const fixture = await localFixture();
  const { user, base } = fixture;
  const request = await propose(fixture);
  user.write({ "README.md": "mine\n" });
  for (const hook of ["post-merge", "reference-transaction"]) {
    writeFileSync(join(user.root, ".git/hooks", hook), "#!/bin/sh\ntouch hooked\n", { mode: 0o755 });
  }
  user.git("config", "--remove-section", "user");
  for (const key of ["commit.gpgSign", "merge.verifySignatures", "user.useConfigOnly"]) user.git("config", key, "true");
  user.git("config", `branch.${base}.mergeOptions`, "--squash");
  expect(await fixture.forge.merge({ ...request, message: "Why\0." })).toEqual(MERGED);
  expect(read(user.root, "feature.txt")).toBe("feature\n");
  expect(user.git("status", "--porcelain")).toBe("M README.md");
  expect(user.git("log", "-1", "--format=%B")).toBe("Add a feature\n\nWhy.");
});

it.each(["README.md", "untracked.txt", "ignored.local"])(
  "waits for the user's own %s to be out of the way, and piles nothing up meanwhile",
  async (file) => {
    const fixture = await localFixture();
    const { user, forge, mirror, time } = fixture;
    const request = await propose(fixture, { [file]: "theirs\n" });
    user.git("config", "merge.autoStash", "true");
    user.write({ [file]: "mine\n" });
    const stock = () => [user.root, mirror].map((cwd) => runGit(cwd, "count-objects", "-v") + runGit(cwd, "show-ref"));
    expect(await forge.merge(request)).toEqual(refused(file));
    const before = stock();
    time.now += 5000;
    expect(await forge.merge(request)).toEqual(refused(file));
    expect(stock()).toEqual(before);
    expect(read(user.root, file)).toBe("mine\n");
    user.git("stash", "--all");
    expect(await forge.merge(request)).toEqual(MERGED);
  },
);

it("moves only the ref where the base is not checked out", async () => {
  const fixture = await localFixture();
  const request = await propose(fixture);
  fixture.user.git("switch", "--create", "mine");
  expect(await fixture.forge.merge(request)).toEqual(MERGED);
  expect(fixture.user.git("rev-parse", "HEAD")).toBe(request.base);
  expect(fixture.user.git("show", `${fixture.base}:feature.txt`)).toBe("feature");
});

it("waits for a rebase of the base in another worktree, and then updates its files", async () => {
  const fixture = await localFixture();
  const request = await propose(fixture);
  const other = join(scratchFolder(), "other");
  fixture.user.git("switch", "--create", "mine");
  fixture.user.git("worktree", "add", other, fixture.base);
  expect(() => runGit(other, "rebase", "--root", "--exec", "false")).toThrow();
  expect(await fixture.forge.merge(request)).toEqual(refused("rebase"));
  runGit(other, "rebase", "--abort");
  expect(await fixture.forge.merge(request)).toEqual(MERGED);
  expect(read(other, "feature.txt")).toBe("feature\n");
});

it.each([
  ["bisect", "start"],
  ["merge", "--no-ff", "--no-commit", BRANCH],
])("waits while the user is in the middle of a %s", async (...args) => {
  const fixture = await localFixture();
  const request = await propose(fixture);
  fixture.user.git(...args);
  expect(await fixture.forge.merge(request)).toEqual(refused(`A ${args[0]} is in progress`));
});

it.each(["index.lock", "refs/heads/release/trunk.lock"])("waits for %s, and leaves it there", async (lock) => {
  const fixture = await localFixture();
  const request = await propose(fixture);
  fixture.user.write({ [`.git/${lock}`]: "" });
  expect(await fixture.forge.merge(request)).toEqual(refused(lock));
  expect(existsSync(join(fixture.user.root, ".git", lock))).toBe(true);
  expect(existsSync(join(fixture.user.root, "feature.txt"))).toBe(false);
});

it("merges onto no base but the one named, and never with a conflict", async () => {
  const fixture = await localFixture();
  const request = await propose(fixture);
  const base = fixture.push(fixture.base, { "feature.txt": "rival\n" });
  expect(await fixture.forge.merge(request)).toEqual({ kind: "moved" });
  expect(await fixture.forge.merge({ ...request, base })).toEqual(refused("feature.txt"));
  expect(fixture.user.git("rev-parse", "HEAD")).toBe(base);
});

it("squashes where a rebase cannot replay a commit", async () => {
  const fixture = await localFixture();
  fixture.push(BRANCH, { "README.md": "a detour\n" });
  fixture.push(fixture.base, { "README.md": "base\n" });
  const request = await propose(fixture, { "README.md": "# Scratch\n", "feature.txt": "feature\n" });
  expect(await fixture.forge.merge({ ...request, method: "rebase" })).toEqual(MERGED);
  expect(fixture.user.git("rev-parse", "HEAD^")).toBe(request.base);
  expect(fixture.user.git("show", "HEAD:README.md", "HEAD:feature.txt")).toBe("base\nfeature");
});

it.each([
  [1, "open"],
  [2, "merged"],
])("merges once when it was cut off at database write %i", async (fatal, state) => {
  const fixture = await localFixture();
  const { forge, user, database } = fixture;
  const request = await propose(fixture);
  let writes = 0;
  const dying: Database = {
    ...database,
    write: (action) => (++writes === fatal ? Promise.reject(new Error("killed")) : database.write(action)),
  };
  await expect(fixture.open({ database: dying }).merge(request)).rejects.toThrow("killed");
  // A later edit of the same file leaves the recorded commit as the only evidence of the merge.
  if (state === "merged") user.commit({ "feature.txt": "edited\n" });
  expect(await forge.readPullRequest(request.pullRequest)).toMatchObject({ state });
  expect(await forge.merge(request)).toEqual(MERGED);
  expect(user.git("log", "--format=%s", "--grep", request.title)).toBe(request.title);
});

it.each(["squash", "merge", "rebase"] as const)(
  "lands a batch by %s in one move, and only if that gives the tree that was checked",
  async (method) => {
    const fixture = await localFixture();
    const { user, forge, base } = fixture;
    const first = { ...(await propose(fixture)), method };
    const head = fixture.push("hydraflow/issue-2", { "other.txt": "other\n" });
    const { number } = await forge.ensurePullRequest({ base, head: "hydraflow/issue-2" }, { title: "Other", body: "" });
    const requests = [first, { ...first, head, pullRequest: number }];
    expect(await forge.batches?.merge(requests, user.git("rev-parse", `${head}^{tree}`))).toEqual(refused("checked"));

    expect(await forge.batches?.merge(requests, user.git("merge-tree", "--write-tree", first.head, head))).toEqual(
      MERGED,
    );
    const landed = user.git("rev-list", "--reverse", "--first-parent", `${base}@{1}..${base}`).split("\n");
    const pulls = await Promise.all(requests.map(({ pullRequest }) => forge.readPullRequest(pullRequest)));
    expect(pulls.map(({ mergeCommit }) => mergeCommit)).toEqual(landed);
  },
);
