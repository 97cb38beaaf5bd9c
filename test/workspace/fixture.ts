import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { settingsSchema } from "../../src/domain/settings.ts";
import { NO_SANDBOX } from "../../src/process/sandbox.ts";
import { openRepository } from "../../src/workspace/repository.ts";
import { type Files, runGit, scratchFolder, scratchRepository, writeFiles } from "../support/git.ts";

export const signal = new AbortController().signal;

/** A user's checkout with a scratch home, its mirror, and the workspace of issue 1 checked out at the base. */
export async function fixture(options: { files?: Files; settings?: object; base?: string; home?: Files } = {}) {
  const { files = { "a.txt": "one\n", ".gitignore": "*.log\n" }, base = "main" } = options;
  const state = scratchFolder();
  writeFiles(state, options.home ?? {});
  vi.stubEnv("HOME", state);
  vi.stubEnv("XDG_CONFIG_HOME", undefined);
  vi.stubEnv("GIT_CONFIG_GLOBAL", undefined);
  vi.stubEnv("GIT_CONFIG_NOSYSTEM", "1");
  onTestFinished(() => void vi.unstubAllEnvs());

  const user = scratchRepository(files, base);
  const mirror = join(state, "mirror.git");
  const open = (settings = options.settings ?? {}) =>
    openRepository({
      mirror,
      workspaces: join(state, "workspaces"),
      remote: async () => ({ url: user.root }),
      base,
      checkout: user.root,
      settings: settingsSchema.parse(settings),
      env: { PATH: process.env.PATH, LISTED: "listed", UNLISTED: "unlisted" },
      sandbox: async () => NO_SANDBOX,
    });
  const repository = await open();
  const start = (await repository.fetch(1)).base;
  const workspace = repository.workspace(1);
  await workspace.checkout(start);
  const path = (name: string) => join(workspace.directory, name);
  const write = (changes: Files) => writeFiles(workspace.directory, changes);
  return {
    ...{ state, user, mirror, open, repository, start, workspace, path, write },
    read: (name: string) => readFileSync(path(name), "utf8"),
    agentGit: (...args: string[]) => runGit(workspace.directory, ...args),
    mirrorGit: (...args: string[]) => runGit(mirror, ...args),
    change: (changes: Files, parent = start) => {
      write(changes);
      return workspace.commit("Change", [parent]);
    },
  };
}
