import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { recover, withNote } from "../../src/forge/local/recovery.ts";
import { openRepository } from "../../src/forge/local/repository.ts";
import { scratchFolder } from "../support/git.ts";
import { killTest } from "./kill-test.ts";

/** A checkout with an edit of the user's, and the note of a merge that never returned. */
async function cutOffMerge() {
  const [root, mirror] = [scratchFolder(), scratchFolder()];
  const identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"];
  const env = { GIT_CONFIG_GLOBAL: "/dev/null" };
  const git = (...args: string[]) => execaSync("git", [...identity, ...args], { cwd: root, env }).stdout;
  const write = (files: Record<string, string>) => {
    for (const [path, text] of Object.entries(files)) writeFileSync(join(root, path), text);
  };
  const commit = (files: Record<string, string>) => {
    write(files);
    git("add", ".");
    git("commit", "--message", "Change files");
    return git("rev-parse", "HEAD");
  };
  git("init", "--initial-branch", "main");
  const from = commit({ changed: "old", "also-changed": "old", theirs: "old" });
  const to = commit({ changed: "new", "also-changed": "new", added: "new", "also-added": "new" });
  git("reset", "--hard", from);
  write({ theirs: "edited" });
  await new Promise((started) => {
    void withNote(mirror, { branch: "main", move: { worktree: root, from, to } }, () => new Promise(started));
  });
  const mend = () =>
    recover(
      openRepository(root, async () => "main"),
      mirror,
    );
  return { root, from, to, git, write, mend, has: (path: string) => existsSync(join(root, path)) };
}

describe.skipIf(process.platform !== "linux")("the user's checkout", () => {
  test("is put back when git died while it wrote the files", async () => {
    const { root, git, write, mend, has } = await cutOffMerge();
    write({ ".git/index.lock": "", added: "new", "also-added": "", changed: "new" });
    rmSync(join(root, "also-changed"));
    await mend();
    expect([git("status", "--porcelain"), has(".git/index.lock")]).toEqual([" M theirs", false]);
  });

  test("is put back when git died between the index and the branch", async () => {
    const { from, to, git, write, mend, has } = await cutOffMerge();
    git("read-tree", "-m", "-u", from, to);
    write({ ".git/refs/heads/main.lock": to });
    await mend();
    expect([git("status", "--porcelain"), has(".git/refs/heads/main.lock")]).toEqual([" M theirs", false]);
  });

  test("keeps the user's own text in a file of the merge, and a lock from another time", async () => {
    const { root, write, mend, has } = await cutOffMerge();
    write({ ".git/index.lock": "", added: "theirs", changed: "theirs" });
    const later = new Date(Date.now() + 600_000);
    utimesSync(join(root, ".git/index.lock"), later, later);
    await mend();
    expect(["added", "changed"].map((path) => readFileSync(join(root, path), "utf8"))).toEqual(["theirs", "theirs"]);
    expect(has(".git/index.lock")).toBe(true);
  });

  test("keeps a lock while a git that could own it is alive", async () => {
    const { root, write, mend, has } = await cutOffMerge();
    const alive = execa("git", ["cat-file", "--batch"], { cwd: root, reject: false });
    onTestFinished(() => void alive.kill());
    write({ ".git/index.lock": "" });
    await mend();
    expect(has(".git/index.lock")).toBe(true);
  });

  test("is sound, and every issue merges once, after kills at random moments", async () => {
    expect(await killTest({ kills: 5, seed: 1 })).toMatchObject({ kills: 5, faults: [] });
  }, 240_000);
});
