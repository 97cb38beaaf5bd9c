import { expect, test, vi } from "vitest";
import { diagnoseContents } from "../../../src/app/setup/doctor-contents.ts";
import { scratchRepository } from "../../support/git.ts";
import { pathWith } from "./support.ts";

test("a missing git-lfs, another filter and a submodule that is out of reach are each named", async () => {
  const { root, git, commit, first } = scratchRepository({ ".gitattributes": "# *.md filter=unused\n" });
  const diagnose = () => diagnoseContents({ root, base: "main", server: undefined, env: {} });
  expect(await diagnose()).toEqual([]);

  commit({
    "art/.gitattributes": "*.png filter=lfs -text\nkeys/** filter=git-crypt\n",
    ".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../gone\n',
  });
  git("update-index", "--add", "--cacheinfo", `160000,${first},lib`);
  git("commit", "--message", "Add a submodule");
  vi.stubEnv("PATH", pathWith("git"));
  expect(await diagnose()).toMatchObject([
    { level: "problem", detail: expect.stringContaining("git-lfs is not on PATH") },
    { level: "warning", detail: expect.stringContaining('"git-crypt"') },
    { level: "problem", detail: expect.stringContaining("submodule lib could not be fetched from ../gone") },
  ]);
});
