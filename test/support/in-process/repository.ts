import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Tree } from "../../../src/domain/instruction-files/tree.ts";
import { instructionsIn } from "../../../src/domain/instructions.ts";
import { withFiles } from "../../../src/domain/proof/experiments.ts";
import type { Settings } from "../../../src/domain/settings.ts";
import type { DiffOptions, Repository, Workspace } from "../../../src/ports/workspace.ts";
import { lendFiles } from "../../../src/workspace/lent-files.ts";
import type { Files, ModelGit } from "../../simulation/model-git.ts";
import { writeFiles } from "../git.ts";

/** Called before each check. The check goes on once this has settled. */
export type CheckHook = (files: Files, signal: AbortSignal) => unknown;

/** The model of git behind the port. `check_command` really runs, in `scratch`; the other commands need real git. */
export function modelRepository(git: ModelGit, settings: Settings, scratch: string, onCheck?: CheckHook): Repository {
  if (settings.setup_command ?? settings.teardown_command) throw new Error("Use createGitWorld for these commands.");

  async function diff(base: string, head: string, { paths }: DiffOptions = {}) {
    const patch = (path: string) =>
      `diff --git a/${path} b/${path}\n+++ b/${path}\n${(git.at(head).files[path] ?? "").replace(/^(?!$)/gm, "+")}\n`;
    const changed = git.changedFiles(base, head);
    return changed
      .filter((path) => paths?.includes(path) ?? true)
      .map(patch)
      .join("");
  }

  async function runCheck(issue: number, commit: string, signal: AbortSignal, command = "") {
    await onCheck?.(git.at(commit).files, signal);
    if (command === "true") return { passed: true, output: "" };
    const cwd = mkdtempSync(join(scratch, "check-"));
    writeFiles(cwd, git.at(commit).files);
    const env = { PATH: process.env.PATH, ISSUE_NUMBER: String(issue) };
    const { status, stdout, stderr } = spawnSync("sh", ["-c", command], { cwd, env });
    // There is no proxy here, so the command itself says what it was refused.
    const refused = String(stdout).match(/(?<=^refused ).+/gm) ?? undefined;
    return { passed: status === 0, output: `${stdout}${stderr}`, refused };
  }

  const workspace = (issue: number): Workspace => ({
    ...git.workspace(issue),
    directory: join(scratch, "no-such-folder"),
    setup: async () => ({ passed: true, output: "" }),
    withScratchClone: git.scratchClone(issue),
    checkStack: async ({ commit }, signal) => ({
      command: "check_command",
      ...(await runCheck(issue, commit, signal, settings.check_command)),
    }),
    async check({ commit }, signal, onStart, files) {
      const command = files ? "test_command" : "check_command";
      await onStart(command);
      return { command, ...(await runCheck(issue, commit, signal, withFiles(settings[command] ?? "", files ?? []))) };
    },
  });

  return {
    ...git.history(),
    ...git.remote(),
    ...{ diff, workspace },
    defaultBase: "main",
    assertUsable: async () => {},
    lendFiles,
    instructions: (commit, focus) => instructionsIn(modelTree(commit, git.at(commit).files), focus),
  };
}

/** `links` has the target of each symbolic link. */
export function modelTree(commit: string, files: Files, links: Files = {}): Tree {
  const idOf = (text: string) => createHash("sha1").update(text).digest("hex");
  const entries = Object.entries({ ...files, ...links });
  const texts = new Map(entries.map(([, text]) => [idOf(text), text]));
  return {
    commit,
    files: entries.map(([path, text]) => ({ path, id: idOf(text), isLink: path in links })),
    read: async (ids) => new Map(ids.map((id) => [id, texts.get(id) as string])),
  };
}
