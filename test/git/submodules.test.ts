import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { addressOn } from "../../src/git/submodules.ts";
import { scratchFolder, scratchRepository, writeFiles } from "../support/git.ts";
import { branchesFor, fixture, signal } from "../workspace/fixture.ts";
import { land } from "./land.ts";

type Checkout = ReturnType<typeof scratchRepository>;

/** Commits a link, as a clone without `--recursive` has it. */
function link(parent: Checkout, path: string, url: string, commit: string, more = "") {
  parent.write({
    ".gitmodules": `[submodule "the ${path}"]\npath = ${path}\nurl = ${url}\n${more}`,
    [`${path}/x`]: "",
  });
  parent.write({ [`${path}/x`]: null });
  parent.git("update-index", "--add", "--cacheinfo", `160000,${commit},${path}`);
  return parent.commit();
}

/** `vendor/lib` is at its first version, by a relative address, and has a submodule of its own. */
async function withLibrary(settings = {}) {
  const inner = scratchRepository({ "inner.txt": "inner\n" });
  const library = scratchRepository({ "lib.txt": "v1\n" });
  const first = link(library, "inner", inner.root, inner.first);
  const second = library.commit({ "lib.txt": "v2\n" });
  library.git("tag", "v2");
  const world = await fixture({
    settings,
    prepare: (user) => {
      user.git("config", "protocol.file.allow", "always");
      link(user, "vendor/lib", relative(user.root, library.root), first);
      user.write({ ".git/info/exclude": "/vendor\n" });
    },
  });
  return { ...world, library, second };
}

test("submodules are there at any depth, and an agent can move one to a published commit", async () => {
  const world = await withLibrary();
  const { read, agentGit, save, check, user, second } = world;
  expect([read("vendor/lib/inner/inner.txt"), agentGit("status", "--short")]).toEqual(["inner\n", ""]);
  agentGit("-C", "vendor/lib", "checkout", "--quiet", "v2");
  const { commit, refusal } = await save();
  expect(refusal).toBeUndefined();
  const command = "git submodule -q update --init --recursive && cat vendor/lib/lib.txt vendor/lib/inner/inner.txt";
  expect((await check(command, commit)).output).toBe("v2\ninner\n");
  expect(await land(world, commit)).toEqual({ kind: "merged" });
  expect(user.git("rev-parse", "main:vendor/lib")).toBe(second);
});

test("edits and commits inside a submodule are refused and kept, and what setup builds there is neither", async () => {
  const { workspace, repository, start, save, checkout, read, agentGit } = await withLibrary({
    setup_command: "touch vendor/lib/built.o",
  });
  await workspace.setup(signal);
  const { commit, refusal } = await save({ "vendor/lib/lib.txt": "mine\n", "vendor/lib/inner/new": "", "b.txt": "" });
  expect(refusal).toMatch(/in a submodule.*\n- vendor\/lib\/lib.txt\n- vendor\/lib\/inner\/new$/);
  expect(await repository.changedFiles(start, commit)).toEqual(["b.txt"]);

  await checkout(commit);
  expect([read("vendor/lib/lib.txt"), read("vendor/lib/built.o")]).toEqual(["mine\n", ""]);
  agentGit("-C", "vendor/lib", "commit", "--all", "--message", "Only here");
  const again = await save({}, commit);
  expect([again.commit, again.refusal]).toEqual([commit, expect.stringMatching(/vendor\/lib could not be fetched/)]);
});

test("a change's own address for a submodule is not followed, and a new submodule is refused", async () => {
  const { save, check, agentGit, library } = await withLibrary();
  const secret = scratchRepository({ "secret.txt": "" });
  agentGit("-c", "protocol.file.allow=always", "submodule", "add", secret.root, "extra");
  agentGit("config", "--file", ".gitmodules", "submodule.the vendor/lib.url", `${library.root}-elsewhere`);
  const { commit, refusal } = await save();
  expect(refusal).toMatch(/a person has to add.*\n- extra$/);
  expect((await check("cat vendor/lib/lib.txt; ls", commit)).output).toBe("v1\na.txt\nvendor\n");
});

test("an ignored link in a submodule's path leads no checkout out of the workspace", async () => {
  const { write, path, checkout, read } = await withLibrary();
  const outside = scratchFolder();
  writeFiles(outside, { "lib/precious.txt": "" });
  write({ vendor: null });
  symlinkSync(outside, path("vendor"));
  await checkout();
  expect([readdirSync(join(outside, "lib")), read("vendor/lib/lib.txt")]).toEqual([["precious.txt"], "v1\n"]);
});

test("work that was cut before the base dropped a submodule still has it", async () => {
  const { user, repository, change, save, checkout, check } = await withLibrary();
  const head = await change({ "b.txt": "b" });
  user.git("rm", "--cached", "vendor/lib");
  user.commit({ ".gitmodules": null });
  const { base } = await repository.fetch(branchesFor(1));
  await checkout(head, base);
  expect((await save({}, head)).refusal).toBeUndefined();
  expect((await check("cat vendor/lib/lib.txt", head, base)).output).toBe("v1\n");
});

test("a submodule can be deleted", async () => {
  const { repository, start, change } = await withLibrary();
  const commit = await change({ vendor: null, ".gitmodules": null });
  expect(await repository.changedFiles(start, commit)).toEqual([".gitmodules", "vendor/lib"]);
});

test("a path on this machine is fetched from only if the user allows that protocol", async () => {
  const library = scratchRepository();
  const { user, repository } = await fixture();
  link(user, "lib", library.root, library.first);
  await expect(repository.assertUsable()).rejects.toThrow(/submodule lib .*`git config protocol.file.allow always`/);
  user.git("config", "protocol.file.allow", "always");
  await repository.assertUsable();
});

test("the user's own copy of a submodule serves when its address is gone", async () => {
  const library = scratchRepository();
  const { read } = await fixture({
    prepare: (user) => {
      user.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "lib");
      user.commit();
      rmSync(join(library.root, ".git"), { recursive: true });
    },
  });
  expect(read("lib/README.md")).toBe("# Scratch\n");
});

test("a submodule that is marked to be skipped stays an empty folder", async () => {
  const { check } = await fixture({
    prepare: (user) => void link(user, "lib", "/nowhere", "1".repeat(40), "update = none\n"),
  });
  expect(await check("ls -A lib")).toMatchObject({ passed: true, output: "" });
});

test.each([
  ["https://forge.test/git/acme/lib.git", "https://forge.test/git/acme/lib.git", true],
  ["git@forge.test:acme/lib.git", "https://forge.test/git/acme/lib.git", true],
  ["ssh://git@forge.test:2222/acme/lib", "https://forge.test/git/acme/lib", true],
  ["https://forge.test.other.test/git/acme/lib.git", "https://forge.test.other.test/git/acme/lib.git", false],
  ["http://forge.test/git/acme/lib.git", "http://forge.test/git/acme/lib.git", false],
  ["git@other.test:acme/lib.git", "git@other.test:acme/lib.git", false],
])("%s is fetched from %s, with the token: %s", (written, url, withToken) => {
  const env = { TOKEN: "invented" };
  expect(addressOn({ url: "https://forge.test/git/acme/shop.git", env }, written)).toEqual(
    withToken ? { url, env } : { url },
  );
});
