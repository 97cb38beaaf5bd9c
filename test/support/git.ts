import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { fastFolder } from "./fast-folder.ts";

/** File contents by path; null deletes the file. */
export type Files = Record<string, string | null>;

/** Flags for git, which otherwise starts a second git after each commit, to find that there is nothing to tidy. */
export const NO_MAINTENANCE = ["-c", "maintenance.auto=false"];

/** A folder that is deleted when the current test ends. */
export function scratchFolder(parent = fastFolder()) {
  const folder = realpathSync(mkdtempSync(join(parent, "hydraflow-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** Runs git with none of the machine's configuration, and returns its trimmed output. */
export function runGit(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, LC_ALL: "C", GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...NO_MAINTENANCE, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
}

export function writeFiles(root: string, files: Files) {
  for (const [path, text] of Object.entries(files)) {
    const file = join(root, path);
    mkdirSync(dirname(file), { recursive: true });
    if (text === null) rmSync(file, { recursive: true });
    else writeFileSync(file, text);
  }
}

/** Flags for git, in a checkout that names no user. */
export const AS_MAINTAINER = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"];

const templates = new Map<string, ReturnType<typeof makeTemplate>>();

/**
 * Makes the new folder `root` a checkout with one commit, and returns the commit's id.
 * Many tests start from the same files, and writing a copy is far quicker than starting git.
 */
export function startRepository(root: string, files: Files, branch: string, flags: string[] = []) {
  const key = JSON.stringify([files, branch, flags]);
  const template = templates.get(key) ?? makeTemplate(files, branch, flags);
  templates.set(key, template);
  mkdirSync(root);
  for (const { path, content } of template.entries) {
    if (content) writeFileSync(join(root, path), content);
    else mkdirSync(join(root, path));
  }
  return template.commit;
}

function makeTemplate(files: Files, branch: string, flags: string[]) {
  const root = scratchFolder();
  runGit(root, "init", "--quiet", "--initial-branch", branch, ...flags);
  writeFiles(root, files);
  runGit(root, "add", "--all");
  runGit(root, ...AS_MAINTAINER, "commit", "--quiet", "--allow-empty", "--message", "Start");
  const entries = readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((path) => !/^\.git\/hooks\/.*\.sample$/.test(path))
    .sort()
    .map((path) => ({ path, content: statSync(join(root, path)).isFile() && readFileSync(join(root, path)) }));
  return { entries, commit: runGit(root, "rev-parse", "HEAD") };
}

/** A checkout with one commit, made by `maintainer`, that is deleted when the current test ends. */
export function scratchRepository(files: Files = { "README.md": "# Scratch\n" }, branch = "main", ...flags: string[]) {
  const root = join(scratchFolder(), "project");
  const first = startRepository(root, files, branch, flags);
  return { ...checkoutAt(root), first };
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
