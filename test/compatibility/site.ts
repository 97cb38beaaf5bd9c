import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { SHORT_LIVED } from "../support/programs.ts";

type Environment = Record<string, string | undefined>;

export interface Command {
  args: string[];
  env?: Environment;
}

/** A row of `status --json`. */
export interface Row {
  number: number;
  title: string;
  state: string;
  stage: string | null;
  waiting: { for: string } | null;
  cost_usd: number | null;
}

interface AgentRequest {
  protocol: number;
  role: string;
  prompt: string;
  schema: object;
  writable: boolean;
}

export const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** The root of the code under test. */
export const TODAY = here("../..");

/** Each call gives the text before the next NUL, or what is left once the stream has ended. */
function readUpToNul(stream: Readable) {
  const chunks = stream.setEncoding("utf8")[Symbol.asyncIterator]();
  let text = "";
  return async () => {
    while (!text.includes("\0")) text += (await chunks.next()).value ?? "\0";
    const part = text.slice(0, text.indexOf("\0"));
    text = text.slice(part.length + 1);
    return part;
  };
}

/** Imported on demand, since loading it takes a while. */
async function startGitHub() {
  const server = await (await import("../support/github/server.ts")).startServer();
  return { ...server, ...(await import("../support/github/hosted.ts")).hostRepository(server) };
}

/** A user's machine in a scratch folder: a checkout, a home folder, the scripted agent, and the command built in `root`. */
export async function createSite(root: string, forge: "local" | "github") {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "hydraflow-site-")));
  const checkout = join(folder, "shop");
  for (const name of ["shop", "user", "tmp", "requests"]) mkdirSync(join(folder, name));
  copyFileSync(here("agent.sh"), join(folder, "agent.sh"));

  const github = forge === "github" ? await startGitHub() : undefined;
  const env: Environment = {
    PATH: process.env.PATH,
    HOME: join(folder, "user"),
    TMPDIR: join(folder, "tmp"),
    GIT_CONFIG_NOSYSTEM: "1",
    HYDRAFLOW_TOKEN: github?.token,
  };

  const main = join(root, JSON.parse(readFileSync(join(root, "package.json"), "utf8")).bin.hydraflow);
  // In a process that lives for a few seconds, V8's threads cost more than they save.
  const node = [...SHORT_LIVED, "--single-threaded", "--import", here("clock.js")];
  const started: { kill(): unknown; then(done: () => void): unknown }[] = [];

  function write(path: string, content: string | Buffer) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }

  /** Starts the command in a process of its own, which ends with the site at the latest. */
  function start(args: string[], more?: Environment) {
    const options = {
      cwd: checkout,
      env: { ...env, ...more },
      extendEnv: false,
      reject: false,
      stdin: "ignore",
    } as const;
    const child = execa(process.execPath, [...node, main, ...args], options);
    started.push(child);
    return child;
  }

  const shared = spawn(process.execPath, [...node, here("batch.js"), main], { cwd: checkout, env });
  const ended = once(shared, "close");
  const [nextOutput, nextErrors] = [readUpToNul(shared.stdout), readUpToNul(shared.stderr)];

  /** Runs the commands in order in the site's shared process, whatever their exit statuses. */
  async function batch(commands: Command[], more?: Environment) {
    const results = [];
    for (const { args, env: own } of commands) {
      shared.stdin.write(`${JSON.stringify({ args, env: { ...env, ...more, ...own } })}\n`);
      const [stdout, stderr] = await Promise.all([nextOutput(), nextErrors()]);
      const status = await nextOutput();
      assert.match(status, /^\d+$/, `hydraflow ${args.join(" ")} ended the process: ${stderr}`);
      results.push({ stdout, stderr, status: Number(status) });
    }
    return results;
  }

  /** What each command prints with `--json`. All must succeed. */
  async function json(commands: string[][], more?: Environment) {
    const results = await batch(
      commands.map((args) => ({ args: [...args, "--json"] })),
      more,
    );
    return results.map(({ stdout, status, stderr }, n) => {
      assert.equal(status, 0, `hydraflow ${commands[n]?.join(" ")}: ${stderr}`);
      return JSON.parse(stdout);
    });
  }

  const git = (args: string[], input?: string) =>
    execFileSync("git", args, { cwd: checkout, env, input, encoding: "utf8", stdio: "pipe" });

  return {
    ...{ folder, checkout, env, github, write, start, batch, json, git },

    /** Makes the checkout a repository with one commit, and writes its settings. */
    initialise(settings: object) {
      git(["init", "--quiet", "--template=", "--initial-branch=main"]);
      git(["config", "user.name", "maintainer"]);
      git(["config", "user.email", "maintainer@example.com"]);
      write("shop/README.md", "# Shop\n");
      git(["add", "README.md"]);
      git(["commit", "--quiet", "--message", "Start"]);
      const agent = { kind: "command", command: ["bash", join(folder, "agent.sh")] };
      write("shop/hydraflow.yaml", JSON.stringify({ agent, sandbox: "off", ...settings }));
    },

    /** Shell code for the agent to run before it answers, by role and turn, such as `plan-1`. */
    script(title: string, runs: Record<string, string>) {
      for (const [run, code] of Object.entries(runs)) write(`scripts/${title}/${run}`, code);
    },

    /** What the agent has been asked about this issue, oldest first. */
    requests(number: number): AgentRequest[] {
      const file = join(folder, "requests", String(number));
      const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
      return lines.map((line) => JSON.parse(line));
    },

    status: async (): Promise<Row[]> => (await json([["status", "--all"]]))[0].issues,

    async runUntilIdle() {
      const { exitCode, stderr } = await start(["run", "--until-idle"]);
      assert.equal(exitCode, 0, stderr);
    },

    async close() {
      shared.stdin.end();
      for (const child of [shared, ...started]) child.kill();
      await Promise.all([ended, ...started]);
      await github?.close();
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
export type Site = Awaited<ReturnType<typeof createSite>>;

/** Resolves with the first truthy result. */
export async function until<T>(what: string, look: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (let tries = 0; tries < 300; tries++) {
    const found = await look();
    if (found) return found;
    await sleep(200);
  }
  throw new Error(`Gave up waiting until ${what}.`);
}
