import { readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { defaultBranches } from "../../src/domain/branches.ts";
import { settingsSchema } from "../../src/domain/settings.ts";
import { Mirror } from "../../src/git/mirror.ts";
import { NO_SANDBOX, type Sandbox } from "../../src/sandbox/sandbox.ts";
import { openRepository } from "../../src/workspace/repository.ts";
import { type Files, runGit, scratchFolder, scratchRepository, writeFiles } from "../support/git.ts";

export const signal = new AbortController().signal;

export function branchesFor(issue: number, base = "main") {
  return defaultBranches(issue, base);
}

type User = ReturnType<typeof scratchRepository>;

interface Options {
  files?: Files;
  settings?: object;
  base?: string;
  home?: Files;
  sandbox?: Sandbox;
  /** Changes the user's checkout before the first fetch, or returns another to use in its place. */
  prepare?: (user: User) => User | undefined | undefined;
}

/** A user's checkout with a scratch home, its mirror, and the workspace of issue 1 checked out at the base. */
export async function fixture(options: Options = {}) {
  const { files = { "a.txt": "one\n", ".gitignore": "*.log\n" }, base = "main" } = options;
  const state = scratchFolder();
  writeFiles(state, options.home ?? {});
  vi.stubEnv("HOME", state);
  vi.stubEnv("XDG_CONFIG_HOME", undefined);
  vi.stubEnv("GIT_CONFIG_GLOBAL", undefined);
  vi.stubEnv("GIT_CONFIG_NOSYSTEM", "1");

  const first = scratchRepository(files, base);
  const user = options.prepare?.(first) ?? first;
  const mirror = join(state, "mirror.git");
  const warnings: string[] = [];
  const open = (settings = options.settings ?? {}) =>
    openRepository({
      mirror: new Mirror(mirror),
      workspaces: join(state, "workspaces"),
      server: undefined,
      base,
      checkout: user.root,
      settings: settingsSchema.parse(settings),
      env: { PATH: process.env.PATH, LISTED: "listed", UNLISTED: "unlisted" },
      sandbox: async () => options.sandbox ?? NO_SANDBOX,
      log: { warn: (message) => warnings.push(message) },
    });
  const repository = open();
  const start = (await repository.fetch(branchesFor(1, base))).base;
  const workspace = repository.workspace(1, branchesFor(1, base));
  const checkout = (commit = start, onBase = start) => workspace.checkout({ commit, base: onBase });
  await checkout();
  const path = (name: string) => join(workspace.directory, name);
  const write = (changes: Files) => writeFiles(workspace.directory, changes);
  const save = (changes: Files = {}, parent = start) => {
    write(changes);
    return workspace.commit("Change", [parent]);
  };
  return {
    ...{ state, user, mirror, open, repository, start, workspace, checkout, path, write, save, warnings },
    read: (name: string) => readFileSync(path(name), "utf8"),
    agentGit: (...args: string[]) => runGit(workspace.directory, ...args),
    mirrorGit: (...args: string[]) => runGit(mirror, ...args),
    change: async (changes: Files, parent = start) => (await save(changes, parent)).commit,
    /** The result of that command as the check of the commit. */
    check: async (command: string, commit = start, onBase = start) => {
      const checking = open({ ...options.settings, check_command: command });
      await checking.fetch(branchesFor(1, base));
      return checking.workspace(1, branchesFor(1, base)).check({ commit, base: onBase }, signal, async () => {});
    },
  };
}
