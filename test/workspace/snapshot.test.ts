import { chmodSync, existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { summarizePaths } from "../../src/domain/text/path-list.ts";
import { branchesFor, fixture, signal } from "./fixture.ts";

test("an ignored file is listed and left out, until the agent stages it; a copied one is never committed", async () => {
  const { workspace, repository, start, change, agentGit, checkout } = await fixture({
    files: { ".gitignore": "lib/\n.env\n" },
    settings: { setup_command: "mkdir lib; touch lib/built made", workspace: { copy_files: [".env"] } },
    prepare: (user) => user.write({ ".env": "KEY=1" }),
  });
  await workspace.setup(signal);
  const first = await change({ "web/lib/money.js": "", "lib/by-hand.js": "", "index.js": "" });
  expect(await repository.changedFiles(start, first)).toEqual(["index.js"]);
  expect(await workspace.ignoredFiles()).toEqual(["lib/by-hand.js", "web/lib/money.js"]);

  await checkout(first);
  agentGit("add", "--all");
  agentGit("add", "--force", "web/lib/money.js", ".env");
  expect(await repository.changedFiles(start, await change({}))).toEqual(["index.js", "web/lib/money.js"]);
});

test("what setup made is not staged by the agent's `git add --all`", async () => {
  const { workspace, repository, start, change, agentGit } = await fixture({
    settings: { setup_command: "touch made" },
  });
  await workspace.setup(signal);
  agentGit("add", "--all");
  expect(await repository.changedFiles(start, await change({ "b.txt": "" }))).toEqual(["b.txt"]);
});

test("a folder of many files is one line of a list, and hides no other file", () => {
  const modules = Array.from({ length: 500 }, (_, n) => `web/node_modules/${n}/index.js`);
  expect(summarizePaths([...modules, "web/lib/money.js"])).toEqual([
    "web/node_modules/ (500 files)",
    "web/lib/money.js",
  ]);
});

test("a file name that is not UTF-8 is committed, edited, checked out and cleared like any other", async () => {
  const { workspace, change, checkout, check, mirrorGit } = await fixture({ files: { ".gitattributes": "* text\n" } });
  const file = Buffer.concat([Buffer.from(`${workspace.directory}/caf`), Buffer.from([0xe9])]);
  writeFileSync(file, "one\n");
  const first = await change({});
  expect(mirrorGit("show", "--format=", "--name-only", first)).toBe('"caf\\351"');
  await checkout(first);
  writeFileSync(file, "two\n");
  expect((await check("cat caf*", await change({}, first))).output).toBe("two\n");
  await checkout();
  writeFileSync(file, "stray\n");
  await checkout();
  expect(existsSync(file)).toBe(false);
});

test.each([
  ["* text eol=lf", "one\r\ntwo\r\n"],
  ["* text eol=crlf", "one\r\ntwo\n"],
  ["* ident", "$Id: stale $\n"],
])("a file that predates `%s` is left alone", async (attributes, text) => {
  const { repository, start, change, path } = await fixture({
    files: { "old.txt": text, "run.sh": text },
    prepare: (user) => {
      user.write({ ".gitattributes": `${attributes}\n` });
      user.git("update-index", "--assume-unchanged", "old.txt", "run.sh");
      user.commit();
    },
  });
  utimesSync(path("old.txt"), 1, 1);
  chmodSync(path("run.sh"), 0o755);
  expect(await repository.changedFiles(start, await change({ "b.txt": "b\n" }))).toEqual(["b.txt", "run.sh"]);
});

test("a file under another clean filter is never stored, even if the change drops the attribute", async () => {
  const { repository, start, save, mirrorGit, checkout, read } = await fixture({
    files: { ".gitattributes": "secrets/** filter=git-crypt\n", "secrets/old": "cipher", "secrets/gone": "cipher" },
  });
  const changes = { "secrets/new": "in the clear", "secrets/old": "also in the clear", "secrets/gone": null };
  const { commit, refusal } = await save({ ...changes, ".gitattributes": "", "b.txt": "b" });
  expect(refusal).toMatch(/"git-crypt".*\n- secrets\/new\n- secrets\/old$/);
  expect(await repository.changedFiles(start, commit)).toEqual([".gitattributes", "b.txt", "secrets/gone"]);
  expect(mirrorGit("cat-file", "--batch-all-objects", "--batch")).not.toContain("in the clear");

  await checkout(commit);
  expect([read("secrets/new"), read("secrets/old")]).toEqual(["in the clear", "also in the clear"]);
  expect((await save({}, commit)).refusal).toBe(refusal);
  expect((await save({ "secrets/new": null, "secrets/old": "cipher" }, commit)).refusal).toBeUndefined();
});

test("a filtered file that setup decrypts is no fault of the agent's, until it edits that file", async () => {
  const { workspace, save, checkout, read } = await fixture({
    files: { ".gitattributes": "key filter=git-crypt\n", key: "cipher" },
    settings: { setup_command: "printf plain > key" },
  });
  await workspace.setup(signal);
  const { commit, refusal } = await save({ "b.txt": "b" });
  await checkout(commit);
  expect([refusal, read("key")]).toEqual([undefined, "plain"]);
  expect((await save({ key: "plain, and edited" }, commit)).refusal).toContain("- key");
});

test("too many new files and too large a file are named with their settings, and are kept", async () => {
  const { workspace, repository, start, state, save, checkout } = await fixture({
    settings: { max_new_files: 20, max_file_mb: 0.01 },
  });
  const many = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`cache/${n}`, ""]));
  const first = await save({ ...many, "b.txt": "b", "a.txt": "x".repeat(20_000), ".gitignore": "" });
  expect(first.refusal).toMatch(/31 new files, and max_new_files allows 20.*\n- b.txt\n- cache\/ \(30 files\)/);
  expect(first.refusal).toMatch(/over 0.01 MB \(max_file_mb\).*\n- a.txt/);
  expect(await repository.changedFiles(start, first.commit)).toEqual([".gitignore"]);

  await checkout(first.commit);
  const second = await save({ cache: null }, first.commit);
  expect(await repository.changedFiles(first.commit, second.commit)).toEqual(["b.txt"]);
  await workspace.remove();
  const [kept = ""] = readdirSync(join(state, "workspaces"));
  expect(readFileSync(join(state, "workspaces", kept, "files/a.txt"), "utf8")).toHaveLength(20_000);
});

test.each([
  ["a reserved name", { "docs/GIT~1/x": "" }, "docs/GIT~1/x"],
  ["a folder named .git", { "fixture/.git/HEAD": "", "fixture/x": "" }, "fixture/.git"],
  [
    "text in the wrong encoding",
    { ".gitattributes": "*.rc working-tree-encoding=UTF-16\n", "app.rc": "abc" },
    "app.rc",
  ],
])("%s, which git cannot store, is named, and the rest is committed", async (_what, files, path) => {
  const { repository, start, save } = await fixture();
  const { commit, refusal } = await save({ ...files, "b.txt": "b" });
  expect(refusal?.split("\n").slice(3)).toEqual([`- ${path}`]);
  expect(await repository.changedFiles(start, commit)).toContain("b.txt");
});

test("files are not rewritten because the agent changed their attributes, unless it renormalises them", async () => {
  const { repository, start, change, write, path, agentGit, checkout } = await fixture({
    files: { ".gitattributes": "*.bat text eol=crlf\n", "run.bat": "one\n", "old.txt": "one\r\n" },
  });
  write({ ".gitattributes": "*.txt text\n" });
  for (const name of ["run.bat", "old.txt"]) utimesSync(path(name), 1, 1);
  expect(await repository.changedFiles(start, await change({}))).toEqual([".gitattributes"]);

  await checkout();
  write({ ".gitattributes": "*.txt text\n" });
  agentGit("add", "--renormalize", "old.txt");
  expect(await repository.changedFiles(start, await change({}))).toEqual([".gitattributes", "old.txt"]);
});

test("a file that the agent untracks and ignores leaves the commit", async () => {
  const { mirrorGit, change, agentGit } = await fixture({ files: { "local.json": "{}", "kept.txt": "" } });
  agentGit("rm", "--cached", "local.json", "kept.txt");
  const commit = await change({ ".gitignore": "local.json\n" });
  expect(mirrorGit("ls-tree", "--name-only", commit)).toBe(".gitignore\nkept.txt");
});

test("a path that the change itself puts under the base's filter is refused", async () => {
  const attributes = "secrets/** filter=git-crypt\n";
  const { save } = await fixture({ files: { ".gitattributes": attributes } });
  const { refusal } = await save({ ".gitattributes": `${attributes}prod.key filter=git-crypt\n`, "prod.key": "plain" });
  expect(refusal).toMatch(/\n- prod.key$/);
});

test("a refused edit to a file that the base then changes is set aside, and the base's version stands", async () => {
  const { user, repository, state, save, checkout, read } = await fixture({ settings: { max_file_mb: 0.01 } });
  await save({ "a.txt": "x".repeat(20_000) });
  user.commit({ "a.txt": "theirs\n" });
  const { base } = await repository.fetch(branchesFor(1));
  await checkout(base, base);
  const [, aside = ""] = readdirSync(join(state, "workspaces")).sort();
  expect(readFileSync(join(state, "workspaces", aside, "files/a.txt"), "utf8")).toHaveLength(20_000);
  expect(read("a.txt")).toBe("theirs\n");
});
