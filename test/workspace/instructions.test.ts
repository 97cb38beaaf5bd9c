import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { instructionParagraphs } from "../../src/pipeline/prompts/instructions.ts";
import { runGit, scratchClone } from "../support/git.ts";
import { fixture, signal } from "./fixture.ts";

const NOTHING = { changed: [], text: "" };

test("instructions are read as people save them, under any name, and never from outside", async () => {
  const { repository, start } = await fixture({
    files: { "docs/é.md": "Café\n", "huge/AGENTS.md": "x".repeat(4_000_001) },
    prepare: (user) => {
      const rule = "\ufeff---\r\npaths: a/**\r\n---\r\nNaïve\r\n";
      user.write({ "../outside.md": "Outside", ".claude/rules/bom.md": rule });
      writeFileSync(join(user.root, ".claude/rules/utf-16.md"), rule.replace("a/", "b/"), "utf16le");
      symlinkSync("docs/é.md", join(user.root, "CLAUDE.md"));
      symlinkSync("../outside.md", join(user.root, "AGENTS.md"));
      mkdirSync(Buffer.from(`${user.root}/caf\xe9`, "latin1"));
      writeFileSync(Buffer.from(`${user.root}/caf\xe9/AGENTS.md`, "latin1"), "Déjà vu", "latin1");
      user.commit();
    },
  });
  const files = await repository.instructions(start, { ...NOTHING, changed: ["caf\ufffd/a.c"] });
  expect(files.map(({ path, scope, text }) => [path, scope, text])).toEqual([
    ["docs/é.md", [], "Café"],
    ["caf\ufffd/AGENTS.md", ["caf\ufffd/"], "Déjà vu"],
    ["huge/AGENTS.md", ["huge/"], undefined],
    [".claude/rules/bom.md", ["a/**"], "---\npaths: a/**\n---\nNaïve"],
    [".claude/rules/utf-16.md", ["b/**"], "---\npaths: b/**\n---\nNaïve"],
  ]);
});

test("the command for what was cut works in the reviewer's clone of a partial clone, after the file is deleted", async () => {
  const text = `${"x".repeat(40_000)} The end.`;
  const { repository, workspace, start, change } = await fixture({
    files: { "my api/AGENTS.md": text, "a.txt": "a" },
    prepare: (origin) => {
      origin.git("config", "uploadpack.allowFilter", "true");
      origin.git("config", "uploadpack.allowAnySHA1InWant", "true");
      return scratchClone(origin.root, "--filter=blob:none", "--sparse");
    },
  });
  const commit = await change({ "my api": null });
  const files = await repository.instructions(start, { ...NOTHING, changed: ["my api/AGENTS.md"] });
  const [, id = ""] = /Read the rest with `git show (\w+)`/.exec(instructionParagraphs(files).join()) ?? [];
  const shown = workspace.withScratchClone({ commit, base: start }, signal, async (clone) => runGit(clone, "show", id));
  expect(await shown).toBe(text);
});

test("a file that the mirror has lost is an error, so that no run goes without it", async () => {
  const { repository, start, mirror, mirrorGit } = await fixture({ files: { "AGENTS.md": "Use tabs." } });
  const id = mirrorGit("rev-parse", `${start}:AGENTS.md`);
  rmSync(join(mirror, "objects", id.slice(0, 2), id.slice(2)));
  await expect(repository.instructions(start, NOTHING)).rejects.toThrow("could not read the repository's instructions");
});
