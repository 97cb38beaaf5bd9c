import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa, type ResultPromise } from "execa";
import { hostRepository } from "../test/support/github/hosted.ts";
import { startServer } from "../test/support/github/server.ts";
import type { LoggedRequest } from "../test/support/github/traffic.ts";
import type { Measurement } from "./scenario.ts";

const BIN = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const AGENT = fileURLToPath(new URL("agent.js", import.meta.url));
const PATIENCE_MS = 180_000;
export const POLL_SECONDS = 1;

export function countRequests(what: string, requests: LoggedRequest[], atMost?: number): Measurement {
  const counted = requests.filter((request) => request.counted);
  const routes = new Map<string, number>();
  for (const { route } of counted) routes.set(route, (routes.get(route) ?? 0) + 1);
  const details = [...routes]
    .sort(([, one], [, other]) => other - one)
    .map(([route, times]) => `${String(times).padStart(4)} ${route.replace("/repos/{owner}/{repo}/", "")}`);
  return {
    what,
    value: counted.length,
    atMost,
    details: [...details, `${String(requests.length - counted.length).padStart(4)} more were free`],
  };
}

async function createRig(agentSeconds: number) {
  const server = await startServer();
  const github = hostRepository(server);
  const folder = mkdtempSync(join(tmpdir(), "hydraflow-bench-"));
  const cwd = join(folder, "repo");
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    HYDRAFLOW_HOME: join(folder, "state"),
    HYDRAFLOW_TOKEN: github.token,
  };
  await github.inspect("clone", "--quiet", ".", cwd);
  const agent = { kind: "command", command: [process.execPath, AGENT, String(agentSeconds)] };
  const settings = { forge: github.settings, agent, poll_interval: POLL_SECONDS, ci_grace_seconds: 2, sandbox: "off" };
  writeFileSync(join(cwd, "hydraflow.yaml"), JSON.stringify(settings));

  let running: ResultPromise | undefined;
  let output = "";

  async function until(what: string, done: () => unknown) {
    const deadline = Date.now() + PATIENCE_MS;
    while (!done()) {
      if (server.violations.length > 0) throw new Error(server.violations.join("\n"));
      if (running?.exitCode !== null) throw new Error(`hydraflow ended before ${what}:\n${output}`);
      if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}:\n${output}`);
      await sleep(20);
    }
  }

  /** Counting polls, not seconds, means that a pipeline that has stopped looking cannot pass for a thrifty one. */
  const pollsSince = (index: number) =>
    server.requests.slice(index).filter(({ route }) => route === "GET /repos/{owner}/{repo}/issues").length;

  async function stop() {
    running?.kill("SIGTERM");
    await running;
  }

  return {
    github,
    until,
    stop,
    hasSeen: (text: string) => server.requests.some(({ path }) => path.includes(text)),
    start() {
      running = execa(process.execPath, [BIN, "run", "--no-dashboard"], {
        ...{ cwd, env, extendEnv: false, reject: false, stdin: "ignore", all: true },
      });
      running.all?.on("data", (chunk) => {
        output = `${output}${chunk}`.slice(-4000);
      });
    },
    /** Waits for that many polls, and returns all requests since the last call. */
    async take(polls: number) {
      const from = server.requests.length;
      await until(`${polls} polls`, () => pollsSince(from) >= polls);
      return server.requests.splice(0);
    },
    /** Waits until only free polls have come for three intervals, and returns all requests since the last call. */
    async settle() {
      const since = Date.now();
      await until("quiet", () => {
        const last = server.requests.findLastIndex(({ counted }) => counted);
        const quietFor = Date.now() - (server.requests[last]?.time ?? since);
        return pollsSince(last + 1) >= 3 && quietFor > 3000 * POLL_SECONDS;
      });
      return server.requests.splice(0);
    },
    async close() {
      await stop();
      await server.close();
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
      if (server.violations.length > 0) throw new Error(server.violations.join("\n"));
    },
  };
}
export type Rig = Awaited<ReturnType<typeof createRig>>;

/** Lends the built command, pointed at a fresh repository on the GitHub stand-in. */
export async function withGitHub(agentSeconds: number, use: (rig: Rig) => Promise<Measurement[]>) {
  const rig = await createRig(agentSeconds);
  try {
    return await use(rig);
  } finally {
    await rig.close();
  }
}
