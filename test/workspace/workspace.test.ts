import {
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runGit, writeFiles } from "../support/git.ts";
import { branchesFor, fixture, signal } from "./fixture.ts";

test("git works for the agent, and what it does to its .git changes nothing", async () => {
  const { agentGit, write, change, repository, start, mirrorGit } = await fixture();
  expect(agentGit("status", "--short", "--branch")).toBe("## hydraflow/issue-1");
  write({ "a.txt": "two\n" });
  expect(agentGit("diff")).toContain("+two");
  agentGit("commit", "-am", "By the agent");
  const commit = await change({ ".git": null, "b.txt": "b" });
  expect(await repository.changedFiles(start, commit)).toEqual(["a.txt", "b.txt"]);
  expect(mirrorGit("log", "--format=%an: %s", commit)).toBe("maintainer: Change\nmaintainer: Start");
});

test("no filter or monitor runs, whether the agent or the user's global settings name it", async () => {
  const { checkout, agentGit, change, path, mirrorGit } = await fixture({
    home: { ".gitconfig": "[filter.mine]\nclean = touch ran; echo filtered\n[commit]\ngpgSign = true\n" },
  });
  agentGit("config", "filter.theirs.clean", "touch ran");
  agentGit("config", "core.fsmonitor", "touch ran");
  const commit = await change({ ".gitattributes": "b filter=mine\nc filter=theirs\n", b: "b", c: "c" });
  expect(existsSync(path("ran"))).toBe(false);
  expect(mirrorGit("show", `${commit}:b`)).toBe("b");
  await checkout(commit);
  expect(readFileSync(path(".git/config"), "utf8")).not.toContain("touch");
});

test("a checkout undoes edits and strays, keeps ignored files and rewrites nothing else", async () => {
  const { checkout, workspace, write, read, path } = await fixture();
  const untouched = statSync(path(".gitignore")).mtimeMs;
  write({ "a.txt": "two\n", "new/.gitignore": "hidden\n", "new/hidden": "", "build.log": "kept", "nested/x": "" });
  runGit(path("nested"), "init");
  await checkout();
  expect(readdirSync(workspace.directory).sort()).toEqual([".git", ".gitignore", "a.txt", "build.log"]);
  expect(read("a.txt")).toBe("one\n");
  expect(statSync(path(".gitignore")).mtimeMs).toBe(untouched);
});

test("a nested repository is committed as its files", async () => {
  const { write, path, change, mirrorGit } = await fixture();
  write({ "app/main.js": "main" });
  runGit(path("app"), "init");
  expect(mirrorGit("show", `${await change({})}:app/main.js`)).toBe("main");
});

test("files, folders and links can take each other's places", async () => {
  const { write, path, change, mirrorGit } = await fixture({ files: { file: "1", "folder/x": "2", "linked/x": "3" } });
  write({ file: null, folder: null, linked: null, "target/x": "4" });
  symlinkSync("target", path("linked"));
  const commit = await change({ "file/x": "5", folder: "6" });
  expect(mirrorGit("ls-tree", "-r", "--name-only", commit)).toBe("file/x\nfolder\nlinked\ntarget/x");
});

test("the user's global and local excludes are honoured, and a missing identity is filled in", async () => {
  const { user, open, start, write, mirrorGit } = await fixture({ home: { ".config/git/ignore": "*.swp" } });
  user.write({ ".git/info/exclude": "notes\n" });
  user.git("config", "--remove-section", "user");
  const workspace = open().workspace(1, branchesFor(1));
  await workspace.checkout({ commit: start, base: start });
  write({ "a.swp": "", notes: "", "b.txt": "b" });
  const commit = (await workspace.commit("Change", [start])).commit;
  expect(mirrorGit("show", "--format=%an", "--name-only", commit)).toBe("HydraFlow\n\nb.txt");
});

test("a commit drops redundant parents, and with no change is its parent", async () => {
  const { workspace, start, change, write, mirrorGit } = await fixture();
  const first = await change({ "b.txt": "b" });
  expect((await workspace.commit("Nothing", [start, first, first])).commit).toBe(first);
  write({ "c.txt": "c" });
  expect(mirrorGit("rev-parse", `${(await workspace.commit("More", [start, first])).commit}^@`)).toBe(first);
});

test("every saved commit, and work found at removal, survives garbage collection", async () => {
  const { checkout, workspace, start, change, write, mirrorGit } = await fixture();
  expect(await workspace.salvage()).toBeUndefined();
  await change({ "a.txt": "committed\n" });
  await checkout();
  write({ "a.txt": "salvaged\n" });
  expect(mirrorGit("rev-parse", `${await workspace.salvage()}^`)).toBe(start);
  write({ "a.txt": "left behind\n" });
  await workspace.remove();
  mirrorGit("gc", "--prune=now");
  expect(mirrorGit("log", "--all", "--patch").match(/^\+(committed|salvaged|left behind)$/gm)).toHaveLength(3);
  expect(existsSync(workspace.directory)).toBe(false);
  expect(await workspace.salvage()).toBeUndefined();
});

test("what setup made or changed stays through checkouts, and is committed only once the agent edits it", async () => {
  const { checkout, workspace, repository, start, change, read } = await fixture({
    files: { lock: "old\n", doomed: "", "a.txt": "one\n" },
    settings: { setup_command: "echo ran >> made; echo new > lock; rm -f doomed" },
  });
  await workspace.setup(signal);
  expect(await workspace.salvage()).toBeUndefined();
  const first = await change({ "a.txt": "two\n" });
  expect(await repository.changedFiles(start, first)).toEqual(["a.txt"]);
  await checkout(first);
  await workspace.setup(signal);
  expect([read("made"), read("lock")]).toEqual(["ran\n", "new\n"]);
  expect(await workspace.salvage()).toBeUndefined();
  const second = await change({ lock: "newer\n" }, first);
  expect(await repository.changedFiles(first, second)).toEqual(["lock"]);
  await checkout(second);
  expect(read("lock")).toBe("newer\n");
});

test("a setup that failed is run again", async () => {
  const { workspace } = await fixture({
    settings: { setup_command: "test -e once || { touch once; exit 3; }" },
  });
  expect(await workspace.setup(signal)).toEqual({
    passed: false,
    output: "setup_command exited with status 3.",
  });
  expect((await workspace.setup(signal)).passed).toBe(true);
});

test("copied files are kept fresh and never committed, and a bad entry is named", async () => {
  const { user, open, start, read } = await fixture();
  const copying = (name: string) => open({ workspace: { copy_files: [name] } });
  const workspace = copying("./config/.env.test").workspace(1, branchesFor(1));
  await expect(workspace.checkout({ commit: start, base: start })).rejects.toThrow(/config\/.env.test" is not in/);
  for (const text of ["old", "new"]) {
    user.write({ "config/.env.test": text });
    await workspace.checkout({ commit: start, base: start });
    expect(read("config/.env.test")).toBe(text);
  }
  expect((await workspace.commit("Nothing", [start])).commit).toBe(start);
  expect(() => copying("../elsewhere")).toThrow(/inside the checkout/);
});

test("a stale lock, a damaged index and a deleted workspace are repaired", async () => {
  const { checkout, workspace, repository, mirror, start, change, read } = await fixture();
  writeFiles(mirror, { "workspaces/1/index.lock": "" });
  writeFileSync(join(mirror, "workspaces/1/index"), "damaged");
  const commit = await change({ "b.txt": "b" });
  expect(await repository.changedFiles(start, commit)).toEqual(["b.txt"]);
  rmSync(workspace.directory, { recursive: true });
  expect(await workspace.salvage()).toBeUndefined();
  await expect(workspace.commit("Change", [start])).rejects.toThrow(/was deleted/);
  await checkout(commit);
  expect(read("b.txt")).toBe("b");
});

test("files that outlive their mirror are set aside", async () => {
  const { checkout, repository, mirror, state, write, read } = await fixture();
  write({ "a.txt": "only copy" });
  rmSync(mirror, { recursive: true });
  await repository.fetch(branchesFor(1));
  await checkout();
  const [, aside] = readdirSync(join(state, "workspaces")).sort();
  expect(readFileSync(join(state, "workspaces", `${aside}`, "files/a.txt"), "utf8")).toBe("only copy");
  expect(read("a.txt")).toBe("one\n");
});

test("several issues can be worked at once", async () => {
  const { repository, user } = await fixture();
  const work = async (issue: number) => {
    const { base } = await repository.fetch(branchesFor(issue));
    const workspace = repository.workspace(issue, branchesFor(issue));
    await workspace.checkout({ commit: base, base });
    writeFiles(workspace.directory, { [`${issue}.txt`]: "same" });
    await repository.push(branchesFor(issue), (await workspace.commit("Change", [base])).commit, undefined);
    return user.git("diff", "--name-only", base, `hydraflow/issue-${issue}`);
  };
  expect(await Promise.all([1, 2, 3, 4].map(work))).toEqual(["1.txt", "2.txt", "3.txt", "4.txt"]);
});

test("a workspace that format 1 recorded keeps what setup made out of its commit", async () => {
  const { workspace, mirror, start, write, repository } = await fixture();
  write({ "é/built": "", "b.txt": "b" });
  writeFiles(mirror, {
    "workspaces/1/record.json": JSON.stringify({ commit: start, made: ["é/built"], edits: [], applied: [] }),
  });
  expect(await repository.changedFiles(start, (await workspace.salvage()) ?? start)).toEqual(["b.txt"]);
});

test("a folder that was moved and replaced by a link to it is put back", async () => {
  const { checkout, path, read } = await fixture({ files: { "folder/x": "1" } });
  renameSync(path("folder"), path("moved"));
  symlinkSync("moved", path("folder"));
  await checkout();
  expect([read("folder/x"), existsSync(path("moved"))]).toEqual(["1", false]);
});
