import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const BIN = here("../dist/cli/main.js");
const PATIENCE_MS = 1_800_000;
const CHECK = "test -f README.md";
export const SLOW_CHECK = "sleep 3";
export const INSTANT_AGENT = [here("agent.js"), "0"];

interface Options {
  files?: number;
  /** Arguments for Node. */
  agent?: string[];
  /** The check of both the pipeline and the loop. Its runs are counted. */
  check?: string;
  /** Laid over the usual ones. */
  settings?: object;
}

export function median(values: number[]) {
  return values.toSorted((one, other) => one - other)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export const rounded = (value: number) => Number(value.toFixed(2));

export async function timed(action: () => Promise<unknown>) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

function linesOf<Line>(file: string): Line[] {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

async function createRig(folder: string, { files = 20, agent = INSTANT_AGENT, check, settings: more }: Options) {
  const [root, home] = [join(folder, "repo"), join(folder, "state")];
  const env = { PATH: process.env.PATH, HOME: folder, HYDRAFLOW_HOME: home };
  const run = execa({ cwd: root, env, extendEnv: false, stdin: "ignore" });
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
    return join(folder, path);
  };
  const [stamps, samples, checks] = [join(folder, "stamps"), join(folder, "samples"), join(folder, "checks")];
  const noting = (name: string, event: string, file: string, value: string) => {
    const note = `require("fs").appendFileSync(${JSON.stringify(file)}, JSON.stringify(${value}) + "\\n")`;
    return ["--require", write(name, `process.on("${event}", () => ${note});`)];
  };
  const stamper = noting("stamp.cjs", "exit", stamps, "{ start: performance.timeOrigin, end: Date.now() }");
  const sampler = noting("sample.cjs", "SIGUSR2", samples, "{ ...process.cpuUsage(), rss: process.memoryUsage.rss() }");

  const command = [process.execPath, ...stamper, ...agent];
  const check_command = check === undefined ? CHECK : `echo 1 >> "${checks}"; ${check}`;
  const settings = { agent: { kind: "command", command }, check_command, max_daily_cost_usd: 1000 };
  write("repo/hydraflow.yaml", JSON.stringify({ ...settings, sandbox: "off", ...more }));
  write("repo/README.md", "# Shop\n");
  for (let n = 2; n < files; n++) write(`repo/src/${Math.floor(n / 100)}/${n}.txt`, `Line of file ${n}.\n`.repeat(50));
  write(".gitconfig", "[user]\nname = maintainer\nemail = maintainer@example.com\n[gc]\nauto = 0\n");
  await run`git init --quiet --initial-branch main`;
  await run`git add .`;
  await run`git commit --quiet --message Start`;
  await run`git repack -adq`;

  const cli = (...args: string[]) => run(process.execPath, [BIN, ...args]);
  const json = async (...args: string[]) => JSON.parse((await cli(...args, "--json")).stdout);
  const commits = async () => Number((await run`git rev-list --count main`).stdout);
  async function assertMerges(issues: number, action: () => Promise<unknown>) {
    const before = await commits();
    const ms = await timed(action);
    const merged = (await commits()) - before;
    if (merged !== issues) throw new Error(`${merged} of ${issues} issues were merged.`);
    return ms / issues;
  }

  async function file(issues: number) {
    const filed = Array.from({ length: issues }, (_, n) => ({ title: `Add file ${n + 1}` }));
    await cli("issue", "import", write("issues.json", JSON.stringify(filed)));
  }

  /** Lends a `run` that is at work in the background. */
  async function whileRunning<T>(use: (running: Running) => Promise<T>) {
    const running = run({ reject: false })(process.execPath, [...sampler, BIN, "run", "--port", "0"]);
    let log = "";
    running.stderr.on("data", (chunk) => {
      log = `${log}${chunk}`.slice(-4000);
    });
    async function until(done: () => unknown, everyMs = 20) {
      const deadline = Date.now() + PATIENCE_MS;
      while (!(await done())) {
        if (running.exitCode !== null || Date.now() > deadline) throw new Error(`hydraflow got no further:\n${log}`);
        await sleep(everyMs);
      }
    }
    async function sample() {
      rmSync(samples, { force: true });
      running.kill("SIGUSR2");
      await until(() => linesOf(samples).length > 0);
      const [{ user, system, rss }] = linesOf(samples) as [Record<"user" | "system" | "rss", number>];
      return { cpuMs: (user + system) / 1000, megabytes: rss / 2 ** 20 };
    }
    try {
      await until(() => log.includes("http://127.0.0.1:"));
      return await use({ until, sample });
    } finally {
      running.kill("SIGTERM");
      await running;
    }
  }

  return {
    ...{ root, home, env, cli, json, commits, file, whileRunning },
    async commit(path: string, text: string) {
      write(`repo/${path}`, text);
      await run`git add ${path}`;
      await run`git commit --quiet --message ${`Change ${path}`}`;
    },
    /** How many runs of `check` have begun. */
    checks: () => linesOf(checks).length,
    /** The implement runs of each issue, the items in the inbox, and the issues that have not merged. */
    async tally() {
      const rows: { number: number; stage: string }[] = (await json("status", "--all")).issues;
      const runsOfEach: number[] = [];
      for (const { number } of rows) {
        const roles: { role: string; runs: number }[] = (await json("explain", String(number))).cost_by_role;
        runsOfEach.push(roles.find(({ role }) => role === "implement")?.runs ?? 0);
      }
      const runs = runsOfEach.reduce((sum, count) => sum + count, 0);
      const people: number = (await json("inbox")).items.length;
      return { runs, runsOfEach, people, unmerged: rows.filter(({ stage }) => stage !== "merged").length };
    },
    /** When each agent so far started and ended. */
    agentRuns: () => linesOf<{ start: number; end: number }>(stamps),
    /** Milliseconds for each issue, from the start of `run` to its exit. */
    async pipeline(issues: number) {
      await file(issues);
      return assertMerges(issues, () => cli("run", "--until-idle"));
    },
    /** The same for the shell loop. */
    baseline: (issues: number) =>
      assertMerges(issues, () => run("sh", [here("baseline.sh"), String(issues), check_command, ...command])),
  };
}

export interface Running {
  until(done: () => unknown, everyMs?: number): Promise<void>;
  /** The CPU time so far, and the resident memory. */
  sample(): Promise<{ cpuMs: number; megabytes: number }>;
}

export type LocalRig = Awaited<ReturnType<typeof createRig>>;

/** Lends the built command in a fresh repository on the local forge. */
export async function withLocalForge<T>(options: Options, use: (rig: LocalRig) => Promise<T>) {
  const folder = mkdtempSync(join(tmpdir(), "hydraflow-bench-"));
  try {
    return await use(await createRig(folder, options));
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
