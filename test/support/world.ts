import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, onTestFinished, vi } from "vitest";
import * as issues from "../../src/app/operations/issues.ts";
import { statusOfAll } from "../../src/app/operations/status.ts";
import { openInstallation } from "../../src/app/wiring/installation.ts";
import { toJson } from "../../src/cli/output.ts";
import { BUBBLEWRAP, findProgram } from "./programs.ts";
import { openProject } from "./project.ts";
import type { RemoteRepository } from "./remote.ts";
import { type Script, startScriptedAgent } from "./scripted-agent.ts";

const SILENT = { info() {}, warn() {}, error() {} };
const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
/** In a process that lives for a second or two, the optimising compiler costs more than it saves. */
const NODE_FLAGS = ["--no-opt"];
const WITHOUT_ROOT_RIGHTS = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"];

export interface WorldOptions {
  /** Read at each call, so a test may change it as it goes. */
  script?: Script;
  /** The sandbox is off unless these name it, which also puts bubblewrap on PATH. */
  settings?: object;
  files?: Record<string, string>;
  branch?: string;
  /** From the checkout. By default the settings lie outside it. */
  configPath?: string;
  env?: Record<string, string>;
  /** File modes hold for the command, as they do for a user who is not root. */
  unprivileged?: boolean;
  /** Work on this repository instead of the local forge, with no grace time for checks and a poll each second. */
  remote?: RemoteRepository;
}

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: 60_000, interval: 50 });
}

/**
 * A user's machine: a repository, a scripted agent, and the built command. The pipeline always runs as that command.
 * Filing and reading issues call the operations behind `hydraflow issue` and `status` directly, which saves a process each.
 */
export async function createWorld({
  script = {},
  settings = {},
  files = {},
  branch = "main",
  ...rest
}: WorldOptions = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "hydraflow-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const root = join(folder, "repo");
  const home = join(folder, "state");
  const configFile = join(root, rest.configPath ?? "../hydraflow.yaml");
  const env = {
    PATH: process.env.PATH,
    HOME: join(folder, "user"),
    HYDRAFLOW_HOME: home,
    HYDRAFLOW_TOKEN: rest.remote?.token,
    ...rest.env,
  };
  if ("sandbox" in settings) env.PATH = [env.PATH, dirname(findProgram(BUBBLEWRAP) ?? "/")].join(delimiter);
  const forge = rest.remote && { forge: rest.remote.settings, ci_grace_seconds: 0, poll_interval: 1 };
  mkdirSync(root);
  mkdirSync(env.HOME, { recursive: true });

  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com", ...args], {
      cwd: root,
      env,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  const commit = (changes: Record<string, string>, message = "Change files") => {
    for (const [path, text] of Object.entries(changes)) write(path, text);
    git("add", "--", ...Object.keys(changes));
    git("commit", "--quiet", "--message", message);
  };
  git("init", "--quiet", "--initial-branch", branch);
  commit({ "README.md": "# Shop\n", ...files }, "Start");

  const agent = await startScriptedAgent(script);
  const configure = (more: object) =>
    writeFileSync(
      configFile,
      JSON.stringify({ agent: agent.settings, sandbox: "off", ...forge, ...settings, ...more }),
    );
  configure({});

  const dropRights = rest.unprivileged && process.getuid?.() === 0;
  const [program, ...start] = [...(dropRights ? WITHOUT_ROOT_RIGHTS : []), process.execPath, ...NODE_FLAGS, BIN];
  const cli = (...args: string[]) =>
    execa(program, [...start, ...args, "--config", configFile], {
      cwd: root,
      env,
      extendEnv: false,
      reject: false,
      stdin: "ignore",
    });
  const json = async (...args: string[]) => {
    const { stdout, stderr, exitCode } = await cli(...args, "--json");
    expect(exitCode, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const spawnRun = (...args: string[]) => {
    const running = cli("run", "--no-dashboard", ...args);
    onTestFinished(async () => {
      running.kill("SIGTERM");
      await running;
    });
    return { running };
  };

  let opened: ReturnType<typeof openProject> | undefined;
  const project = () => {
    opened ??= openProject({ cwd: root, env, configFile, log: SILENT });
    return opened;
  };
  onTestFinished(async () => (await opened?.catch(() => undefined))?.close());
  const show = async (number = 1) => issues.showIssue(await project(), number);
  const callsOf = (role: string, number = 1) =>
    agent.calls.filter((call) => call.role === role && call.issue.number === number);

  return {
    ...{ folder, root, home, env, script, git, write, commit, configure, cli, json, project, show, callsOf },
    calls: agent.calls,
    agent: agent.settings,
    read: (path: string) => readFileSync(join(root, path), "utf8"),
    roles: (number = 1) => agent.calls.filter((call) => call.issue.number === number).map((call) => call.role),
    /** The prompt of that role's latest run. */
    prompt: (role: string, number = 1) => callsOf(role, number).at(-1)?.prompt,

    file: async (title = "Add a file", { body = "", labels = [] as string[] } = {}) =>
      (await issues.fileIssues(await project(), [{ title, body, labels }]))[0] as number,
    comment: async (body: string, number = 1) => issues.commentOn(await project(), number, body),
    edit: async (edit: Partial<issues.IssueEdit>, number = 1) =>
      issues.editIssue(await project(), number, { addLabels: [], removeLabels: [], ...edit }),
    close: async (number = 1) => issues.closeIssue(await project(), number),
    reopen: async (number = 1) => issues.reopenIssue(await project(), number),
    stage: async (number = 1) => (await show(number)).stage,
    lastComment: async (number = 1) => (await show(number)).comments.at(-1)?.body,
    /** The issue's row in `status --json`. */
    status: async (number = 1) => {
      const installation = await openInstallation({ cwd: root, env, configFile, log: SILENT });
      const { issues: rows } = await statusOfAll(installation, { all: true }).finally(installation.close);
      return JSON.parse(toJson(rows)).find((row: { number: number }) => row.number === number);
    },

    /** `run --until-idle`, which must succeed. */
    run: async (...args: string[]) => {
      const result = await spawnRun("--until-idle", ...args).running;
      expect(result.exitCode, result.stderr).toBe(0);
      return result;
    },
    /** `run` in the background with its server on a free port. Returns its origin, token and link once it listens. */
    serve: async (port = 0) => {
      const running = cli("run", "--port", String(port));
      onTestFinished(async () => {
        running.kill("SIGTERM");
        await running;
      });
      let log = "";
      running.stderr.on("data", (chunk) => {
        log += chunk;
      });
      const printed = /(http:\/\/127\.0\.0\.1:\d+)\/\?token=(\S+)\n/;
      const [, origin = "", random = ""] = await eventually(() => printed.exec(log) ?? expect.fail(log));
      const token = rest.env?.HYDRAFLOW_DASHBOARD_TOKEN ?? random;
      const stop = () => {
        running.kill("SIGTERM");
        return running;
      };
      return { origin, token, link: `${origin}/?token=${token}`, stop };
    },
    /** `run` in the background. It is stopped when the test ends. */
    start: () => {
      const { running } = spawnRun();
      return {
        stop: (signal: NodeJS.Signals = "SIGINT") => {
          running.kill(signal);
          return running;
        },
      };
    },
  };
}
