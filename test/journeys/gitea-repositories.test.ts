import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { gitEnvironment } from "../../src/forge/git-credentials.ts";
import { fetchLfsFiles } from "../../src/git/lfs.ts";
import { Mirror } from "../../src/git/mirror.ts";
import { Remote } from "../../src/git/remote.ts";
import { Submodules } from "../../src/git/submodules.ts";
import { startProxy } from "../http/support.ts";
import { scratchFolder, scratchRepository } from "../support/git.ts";
import { giteaMissing, giteaRepository } from "../support/gitea.ts";
import { findProgram, GIT_LFS, pathWith } from "../support/programs.ts";
import { createWorld, eventually } from "../support/world.ts";

async function withLfsAndSubmodule() {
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
  return { remote, library, seed };
}

test.skipIf(giteaMissing || !findProgram(GIT_LFS))(
  "on a real Gitea, a repository with LFS, a private submodule and merge=union is checked and merged",
  async () => {
    const { remote, seed } = await withLfsAndSubmodule();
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

test.skipIf(giteaMissing || !findProgram(GIT_LFS))(
  "fetches, pushes, LFS and submodules use the proxy, and each goes on when its token expires as it starts",
  async () => {
    const [{ remote, library, seed }, proxy] = [await withLfsAndSubmodule(), await startProxy()];
    for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, undefined);
    // LFS uses no proxy for loopback. Only our proxy, which sends everything there, can reach this name.
    const url = `${remote.server.url.replace("127.0.0.1", "gitea.invalid")}/${remote.settings.repo}.git`;
    let asked = 0;
    const gitAddress = async () => {
      const token = asked++ % 2 === 0 ? "expired" : remote.token;
      return { url, env: gitEnvironment(url, "hydraflow", token, { HTTP_PROXY: proxy.url }) };
    };
    const source = { mirror: new Mirror(join(scratchFolder(), "mirror.git")), address: gitAddress };
    const branches = { base: "main", head: "hydraflow/issue-1" };
    const git = new Remote(source, "main", undefined);
    /** So that the first token that it is given has expired. */
    const afresh = <T>(transfer: () => Promise<T>) => {
      asked = 0;
      return transfer();
    };

    const { base } = await afresh(() => git.fetch(branches));
    await afresh(() => fetchLfsFiles(source, { commit: base, base }));
    const submodules = new Submodules(source, async () => ({}));
    const [submodule] = await submodules.of(source, { commit: base, base });
    await afresh(() => submodules.fetch(submodule, submodule.commit));

    seed.commit({ "new.bin": "new\n" });
    cpSync(join(seed.root, ".git", "lfs", "objects"), join(source.mirror.path, "lfs", "objects"), { recursive: true });
    await source.mirror.git(["fetch", seed.root, "main"]);
    const commit = seed.git("rev-parse", "main").trim();
    expect(await afresh(() => git.push(branches, commit, undefined))).toBe(true);

    expect(await remote.inspect("rev-parse", branches.head)).toBe(commit);
    for (const request of [/git-upload-pack/, /git-receive-pack/, library.settings.repo, "/lfs/objects/batch"]) {
      expect(proxy.seen.join("\n")).toMatch(request);
    }
  },
);
