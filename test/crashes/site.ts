import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fileIssues } from "../../src/app/operations/issues.ts";
import type { Project } from "../../src/app/wiring/project.ts";
import { createRepository } from "../support/gitea-repository.ts";
import type { GiteaServer } from "../support/gitea-server.ts";
import { openProject } from "../support/project.ts";
import { LIST_TREES, loggedCheck } from "./checks.ts";

export const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const AGENT = fileURLToPath(new URL("agent.sh", import.meta.url));

/** What the user has in their checkout and has not committed. */
export const USER_FILES = {
  "README.md": "An edit that is not staged.\n",
  "staged.txt": "Staged.\n",
  "untracked.txt": "Untracked.\n",
  "ignored.log": "Ignored.\n",
};

export type Site = Awaited<ReturnType<typeof createSite>>;

/** A user's machine with some issues filed, on Gitea if a server is given. It needs no test runner. */
export async function createSite(issues: number, server?: GiteaServer) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "hydraflow-kill-")));
  const root = join(folder, "repo");
  const runLog = join(folder, "runs.log");
  const configFile = join(folder, "hydraflow.yaml");
  const remote = server && (await createRepository(server));
  const home = join(folder, "state");
  const env = { PATH: process.env.PATH, HOME: folder, HYDRAFLOW_HOME: home, HYDRAFLOW_TOKEN: remote?.token };
  const identity = ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"];
  const git = (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd: root, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  const write = (files: Record<string, string>) => {
    for (const [path, text] of Object.entries(files)) writeFileSync(join(root, path), text);
  };

  const numbers = Array.from({ length: issues }, (_, index) => index + 1);
  mkdirSync(root);
  git("init", "--quiet", "--initial-branch", "main");
  write({ "README.md": "# Shop\n", ".gitignore": "*.log\n" });
  write(Object.fromEntries(numbers.map((number) => [`issue-${number}.txt`, "to do\n"])));
  git("add", ".");
  git("commit", "--quiet", "--message", "Start");
  write(USER_FILES);
  git("add", "staged.txt");

  const settings = {
    agent: { kind: "command", command: ["sh", AGENT, runLog, String(issues)] },
    check_command: loggedCheck(folder, 0.2),
    merge_batch: 8,
    max_reviewers: issues,
    sandbox: "off",
    // A kill that was counted as a failed attempt would stop the issue.
    max_issue_attempts: 1,
    ...(remote && { forge: remote.settings, ci_grace_seconds: 0, poll_interval: 1 }),
  };
  writeFileSync(configFile, JSON.stringify(settings));

  async function withProject<T>(use: (project: Project) => Promise<T>) {
    const project = await openProject({ cwd: root, env, configFile, log: { info() {}, warn() {}, error() {} } });
    return use(project).finally(project.close);
  }
  const filed = numbers.map((number) => ({ title: `Issue ${number}`, body: "", labels: ["hydraflow-find"] }));
  if (remote) for (const issue of filed) await remote.maintainer.file(issue);
  else await withProject((project) => fileIssues(project, filed));

  const statusBefore = git("status", "--porcelain", "--ignored");
  /** The trees that merges have given the base, oldest first. */
  const mergedTrees = async () => (await (remote?.inspect ?? git)(...LIST_TREES)).split("\n").filter(Boolean);
  return { mergedTrees, folder, root, home, runLog, configFile, env, remote, numbers, statusBefore, git, withProject };
}
