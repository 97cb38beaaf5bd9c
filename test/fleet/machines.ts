import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { query } from "../support/postgres.ts";
import { SHORT_LIVED } from "../support/programs.ts";
import type { RemoteRepository } from "../support/remote.ts";

const BIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const AGENT = fileURLToPath(new URL("agent.sh", import.meta.url));

export type Fleet = Awaited<ReturnType<typeof createFleet>>;

export async function until<T>(what: string, find: () => T | Promise<T>, patienceMs = 120_000) {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await sleep(400)) {
    const found = await find();
    if (found) return found;
  }
  throw new Error(`Gave up waiting until ${what}.`);
}

/** Machines that share a database and a repository, and no folder. It needs no test runner. */
export async function createFleet(
  remote: RemoteRepository,
  url: string,
  agentSeconds: number,
  more: object | ((folder: string) => object),
) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "hydraflow-fleet-")));
  const settings = {
    forge: remote.settings,
    agent: { kind: "command", command: ["sh", AGENT, folder, String(agentSeconds)] },
    check_command: "grep -q done issue-$ISSUE_NUMBER.txt",
    ...{ sandbox: "off", ci_grace_seconds: 0, poll_interval: 1 },
    ...(typeof more === "function" ? more(folder) : more),
  };
  const started: ReturnType<typeof cli>[] = [];

  function cli(machine: string, ...args: string[]) {
    const cwd = join(folder, machine, "checkout");
    const env = {
      PATH: process.env.PATH,
      HOME: join(folder, machine),
      HYDRAFLOW_HOME: join(folder, machine, "state"),
      HYDRAFLOW_TOKEN: remote.token,
      // So that the database can tell who wrote what.
      HYDRAFLOW_DATABASE_URL: `${url}?application_name=${machine}`,
    };
    if (mkdirSync(cwd, { recursive: true })) {
      execFileSync("git", ["init", "--quiet", "--initial-branch", "main"], { cwd, env });
      writeFileSync(join(cwd, "hydraflow.yaml"), JSON.stringify(settings));
    }
    // By default execa follows a SIGTERM with a SIGKILL, which would cut a drain short.
    const options = { cwd, env, extendEnv: false, reject: false, stdin: "ignore", forceKillAfterDelay: false } as const;
    return execa(process.execPath, [...SHORT_LIVED, BIN, ...args], options);
  }

  /** `run` on the machine named `watcher`, and `worker` on any other. Returns once it is up. */
  async function start(machine: string) {
    const running = machine === "watcher" ? cli(machine, "run", "--no-dashboard") : cli(machine, "worker");
    started.push(running);
    let log = "";
    running.stderr.on("data", (chunk) => {
      log += chunk;
      appendFileSync(join(folder, `${machine}.log`), chunk);
    });
    const says = (pattern: RegExp) =>
      until(`${machine} says ${pattern}`, () => {
        if (!pattern.test(log) && running.exitCode !== null) throw new Error(`${machine} has ended:\n${log}`);
        return pattern.test(log);
      });
    await says(/Starting on|Working for the fleet/);
    return {
      says,
      signal: (name: NodeJS.Signals) => running.kill(name),
      exitCode: async () => (await running).exitCode,
    };
  }

  return {
    ...{ folder, remote, url, cli, start },
    async file(count: number) {
      for (let number = 1; number <= count; number++) {
        await remote.maintainer.file({ title: `Issue ${number}`, labels: ["hydraflow-find"] });
      }
      return Array.from({ length: count }, (_, index) => index + 1);
    },
    finished: async (): Promise<number[]> =>
      (await query(url, "select number::int from summaries where finished_at is not null")).map((row) => row.number),
    async stop() {
      for (const running of started) for (const name of ["SIGCONT", "SIGINT"] as const) running.kill(name);
      const force = setTimeout(() => started.map((running) => running.kill("SIGKILL")), 30_000);
      await Promise.all(started);
      clearTimeout(force);
    },
  };
}
