import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratchRepository } from "../support/git.ts";
import { giteaMissing, giteaRepository } from "../support/gitea.ts";
import { findProgram, GIT_LFS, pathWith } from "../support/programs.ts";
import { createWorld, eventually } from "../support/world.ts";

test.skipIf(giteaMissing || !findProgram(GIT_LFS))(
  "on a real Gitea, a repository with LFS, a private submodule and merge=union is checked and merged",
  async () => {
    vi.stubEnv("PATH", pathWith(GIT_LFS));
    const [remote, library] = [await giteaRepository(), await giteaRepository()];
    const url = `${remote.server.url.replace("//", `//maintainer:${remote.tokenOf("maintainer")}@`)}/${remote.settings.repo}.git`;
    const seed = scratchRepository({ "CHANGELOG.md": "start\n", "lib/x": "" });
    seed.git("lfs", "install", "--local");
    seed.git("remote", "add", "origin", url);
    seed.commit({ "lib/x": null });
    seed.git("update-index", "--add", "--cacheinfo", `160000,${await library.inspect("rev-parse", "main")},lib`);
    seed.commit({
      ".gitattributes": "*.bin filter=lfs -text\nCHANGELOG.md merge=union\n",
      ".gitmodules": `[submodule "lib"]\npath = lib\nurl = ../../${library.settings.repo}.git\n`,
      "old.bin": "old content\n",
    });
    seed.git("push", "--force", "origin", "main");

    const world = await createWorld({
      remote,
      settings: { check_command: "test -f lib/README.md && grep content old.bin && grep content new.bin" },
    });
    world.script.implement = ({ write }) => {
      write("new.bin", "new content\n");
      write("CHANGELOG.md", "start\nours\n");
    };
    world.script.review = async () =>
      void (await remote.maintainer.push("main", { "CHANGELOG.md": "start\ntheirs\n" }));
    await remote.maintainer.file({ title: "Add a file", labels: ["hydraflow-plan"] });
    const running = world.start();
    await eventually(async () => expect(await remote.inspect("show", "main:CHANGELOG.md")).toBe("start\ntheirs\nours"));
    await running.stop();

    expect(world.roles()).toEqual(["plan", "implement", "review"]);
    seed.git("pull", "--no-rebase", "origin", "main");
    expect(readFileSync(join(seed.root, "new.bin"), "utf8")).toBe("new content\n");
  },
);
