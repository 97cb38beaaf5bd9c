import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { BIN } from "../test/crashes/site.ts";
import { until } from "../test/fleet/machines.ts";
import { hostRepository } from "../test/support/github/hosted.ts";
import { type Server, startServer } from "../test/support/github/server.ts";
import type { LoggedRequest } from "../test/support/github/traffic.ts";
import { countRequests } from "./github-rig.ts";
import type { Measurement, Scenario } from "./scenario.ts";

const REPOSITORIES = 100;
const MINUTE_MS = 60_000;
const SECONDARY_LIMIT = 900;

/** GitHub's secondary limit counts a read as one point and a write as five. */
function busiestMinute(requests: LoggedRequest[]) {
  const pointsFrom = (start: number) =>
    requests.reduce(
      (sum, { time, write }) => sum + (time >= start && time < start + MINUTE_MS ? (write ? 5 : 1) : 0),
      0,
    );
  return Math.max(...requests.map(({ time }) => pointsFrom(time)));
}

function polled(requests: LoggedRequest[]) {
  const polls = requests.filter(({ route, status }) => route === "GET /repos/{owner}/{repo}/issues" && status === 304);
  return new Set(polls.map(({ path }) => path.split("?")[0])).size;
}

async function measure(server: Server, folder: string): Promise<Measurement[]> {
  const hosted = Array.from({ length: REPOSITORIES }, (_, index) =>
    hostRepository(server, { repo: `acme/shop-${index}` }),
  );
  for (const { maintainer } of hosted) await maintainer.file({ title: "Not for the pipeline" });
  const repos = hosted.map(({ settings }) => ({ name: settings.repo, forge: settings }));
  writeFileSync(join(folder, "hydraflow.yaml"), JSON.stringify({ repos, sandbox: "off" }));
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    HYDRAFLOW_HOME: join(folder, "state"),
    HYDRAFLOW_TOKEN: hosted[0].token,
  };
  const options = { cwd: folder, env, extendEnv: false, stdin: "ignore" } as const;
  await execa("git", ["init", "--quiet"], options);

  const startedAt = Date.now();
  const running = execa(process.execPath, [BIN, "run", "--no-dashboard"], { ...options, reject: false });
  try {
    await until(
      "every repository is being polled",
      async () => {
        if (running.exitCode !== null) throw new Error(`hydraflow ended:\n${(await running).stderr}`);
        return polled(server.requests) === REPOSITORIES;
      },
      5 * MINUTE_MS,
    );
    const starting = [...server.requests];
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    await sleep(MINUTE_MS);
    const idle = server.requests.slice(starting.length);
    return [
      { what: "seconds until every repository has had a free poll", value: seconds },
      countRequests("counted requests to start", starting),
      countRequests("counted requests in an idle minute", idle, 0),
      { what: "repositories not polled in that minute", value: REPOSITORIES - polled(idle), atMost: 0 },
      {
        what: "points in the busiest minute, the start included",
        value: busiestMinute(server.requests),
        atMost: SECONDARY_LIMIT,
      },
    ];
  } finally {
    running.kill("SIGTERM");
    await running;
  }
}

export const idleRepositories: Scenario = {
  name: "idle-repositories",
  about: `${REPOSITORIES} GitHub repositories on one token, with nothing to do`,
  async run() {
    const server = await startServer();
    const folder = mkdtempSync(join(tmpdir(), "hydraflow-bench-"));
    try {
      const measurements = await measure(server, folder);
      if (server.violations.length > 0) throw new Error(server.violations.join("\n"));
      return measurements;
    } finally {
      await server.close();
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    }
  },
};
