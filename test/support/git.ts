import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { fastFolder } from "./fast-folder.ts";

/** File contents by path; null deletes the file. */
export type Files = Record<string, string | null>;

/** A folder that is deleted when the current test ends. */
export function scratchFolder(parent = fastFolder()) {
  const folder = realpathSync(mkdtempSync(join(parent, "hydraflow-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** Runs git with none of the machine's configuration, and returns its trimmed output. */
export function runGit(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, LC_ALL: "C", GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
}

export function writeFiles(root: string, files: Files) {
  for (const [path, text] of Object.entries(files)) {
    const file = join(root, path);
    mkdirSync(dirname(file), { recursive: true });
    if (text === null) rmSync(file, { recursive: true });
    else writeFileSync(file, text);
  }
}

/** A checkout with one commit, made by `maintainer`, that is deleted when the current test ends. */
export function scratchRepository(files: Files = { "README.md": "# Scratch\n" }, branch = "main", ...flags: string[]) {
  const root = join(scratchFolder(), "project");
  mkdirSync(root);
  runGit(root, "init", "--quiet", "--initial-branch", branch, ...flags);
  const checkout = checkoutAt(root);
  return { ...checkout, first: checkout.commit(files, "Start") };
}

/** A clone, made with these flags, that is deleted when the current test ends. */
export function scratchClone(origin: string, ...flags: string[]) {
  const root = join(scratchFolder(), "clone");
  runGit(origin, "clone", "--quiet", ...flags, `file://${origin}`, root);
  return { ...checkoutAt(root), first: runGit(root, "rev-parse", "HEAD") };
}

function checkoutAt(root: string) {
  const git = (...args: string[]) => runGit(root, ...args);
  const write = (changes: Files) => writeFiles(root, changes);
  /** Writes the changes, commits everything and returns the commit's id. */
  const commit = (changes: Files = {}, message = "Change files") => {
    write(changes);
    git("add", "--all");
    git("commit", "--quiet", "--allow-empty", "--message", message);
    return git("rev-parse", "HEAD");
  };
  appendFileSync(join(root, ".git/config"), "[user]\nname = maintainer\nemail = maintainer@example.com\n");
  return { root, git, write, commit };
}
