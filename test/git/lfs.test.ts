import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import type { scratchRepository } from "../support/git.ts";
import { findProgram, GIT_LFS, pathWith } from "../support/programs.ts";
import { branchesFor, fixture } from "../workspace/fixture.ts";
import { land } from "./land.ts";

const ATTRIBUTES = "*.bin filter=lfs diff=lfs merge=lfs -text\n";
const withLfs = (user: ReturnType<typeof scratchRepository>) => {
  user.git("lfs", "install", "--local");
  user.commit({ ".gitattributes": ATTRIBUTES, "old.bin": "old content\n" });
};

describe.skipIf(!findProgram(GIT_LFS))("Git LFS", () => {
  beforeEach(() => void vi.stubEnv("PATH", pathWith(GIT_LFS)));

  test("content is pushed for an issue with a base of its own, also after another issue's fetch", async () => {
    const { user, repository, change } = await fixture({ prepare: withLfs });
    user.git("branch", "release");
    const branches = branchesFor(1, "release");
    await repository.fetch(branches);
    const commit = await change({ "new.bin": "new content\n" });
    await repository.fetch(branchesFor(2));
    await repository.push(branches, commit, undefined);

    user.git("checkout", "--quiet", branches.head);
    expect(readFileSync(join(user.root, "new.bin"), "utf8")).toBe("new content\n");
  });

  test("agents and checks see content, commits hold pointers, and the content lands with them", async () => {
    const world = await fixture({ prepare: withLfs, settings: { max_file_mb: 0.01 } });
    const { user, read, save, check, mirrorGit, agentGit } = world;
    expect([read("old.bin"), agentGit("status", "--short")]).toEqual(["old content\n", ""]);
    const large = "x".repeat(20_000);
    const { commit, refusal } = await save({ "new.bin": large });
    expect([refusal, mirrorGit("show", `${commit}:new.bin`)]).toEqual([
      undefined,
      expect.stringContaining("size 20000"),
    ]);
    const command = "wc -c < new.bin; rm old.bin; git checkout -q old.bin; cat old.bin; git status --short";
    expect((await check(command, commit)).output).toBe("20000\nold content\n");

    expect(await land(world, commit)).toEqual({ kind: "merged" });
    expect(readFileSync(join(user.root, "new.bin"), "utf8")).toBe(large);
    expect(user.git("status", "--short")).toBe("");
  });

  test("a change may begin to use LFS, and its own .lfsconfig is not followed", async () => {
    const world = await fixture({ prepare: (user) => void user.git("lfs", "install", "--local") });
    const config = "[lfs]\nurl = file:///nowhere\n";
    const head = await world.change({ ".gitattributes": ATTRIBUTES, ".lfsconfig": config, "new.bin": "content" });
    expect(await land(world, head)).toEqual({ kind: "merged" });
    expect(readFileSync(join(world.user.root, "new.bin"), "utf8")).toBe("content");
  });

  test("a pointer written by hand is refused, and a file that predates its attribute is left alone", async () => {
    const { repository, start, save, write } = await fixture({
      files: { "raw.bin": "never a pointer" },
      prepare: (user) => void user.commit({ ".gitattributes": ATTRIBUTES }),
    });
    write({ "raw.bin": "never a pointer" });
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 1\n`;
    const { commit, refusal } = await save({ "fake.bin": pointer, "b.txt": "b" });
    expect(refusal).toMatch(/LFS pointer.*\n- fake.bin$/);
    expect(await repository.changedFiles(start, commit)).toEqual(["b.txt"]);
  });

  test("in a conflict the agent finds its own content, and can take the base's", async () => {
    const { user, repository, change, checkout, read, agentGit } = await fixture({ prepare: withLfs });
    const head = await change({ "old.bin": "ours\n" });
    user.commit({ "old.bin": "theirs\n" });
    const { base } = await repository.fetch(branchesFor(1));
    const { commit, conflicts } = await repository.merge(head, base);
    await checkout(commit, base);
    expect([conflicts, read("old.bin")]).toEqual([["old.bin"], "ours\n"]);
    agentGit("checkout", "origin/main", "--", "old.bin");
    expect(read("old.bin")).toBe("theirs\n");
  });

  test("content that the checkout lacks is named, with the way to get it", async () => {
    const { user, repository } = await fixture();
    withLfs(user);
    rmSync(join(user.root, ".git/lfs/objects"), { recursive: true });
    await expect(repository.assertUsable()).rejects.toThrow(/fetched. Run `git lfs fetch` in .* They are: old.bin/);
  });
});
