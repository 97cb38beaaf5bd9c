import { execaSync } from "execa";
import { expect, test } from "vitest";
import { scratchProject, seen } from "./support.ts";

const ENDLESS_AGENT = 'console.log("The agent is thinking"); setInterval(() => {}, 1000);';

/**
 * Goes by the script's path, since a process in a sandbox has another id there than on the host. A zombie, which an
 * orphan stays until someone reaps it, lists no arguments.
 */
function isRunning(script: string) {
  return execaSync("ps", ["-A", "-ww", "-o", "args="]).stdout.includes(script);
}

test.each(["SIGINT", "SIGTERM", "SIGHUP"] as const)("%s stops the run and its agent cleanly", async (signal) => {
  const { cli, json, script } = scratchProject(ENDLESS_AGENT);
  await json(["issue", "new", "--title", "Endless"]);
  const run = cli(["run", "--no-dashboard"]);
  const logs = cli(["logs", "1", "--follow", "--json"]);
  await seen(logs.stdout, "is thinking");
  expect(isRunning(script)).toBe(true);

  run.kill(signal);
  logs.kill(signal);
  expect(await run).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("Stopped.") });
  expect(isRunning(script)).toBe(false);
  expect(JSON.parse((await logs).stdout).lines).not.toEqual([]);
  expect((await json(["status"])).issues).toMatchObject([{ stage: "triage" }]);
});

test("a second Ctrl-C exits at once, and leaves no agent behind", async () => {
  const { cli, json, script } = scratchProject(`process.on("SIGTERM", () => {}); ${ENDLESS_AGENT}`);
  await json(["issue", "new", "--title", "Stubborn"]);
  const run = cli(["run", "--port", "0"]);
  await seen(cli(["logs", "1", "--follow"]).stdout, "is thinking");
  expect(isRunning(script)).toBe(true);

  const pressing = setInterval(() => run.kill("SIGINT"), 100);
  const { exitCode } = await run;
  clearInterval(pressing);
  expect(exitCode).toBe(130);
  await expect.poll(() => isRunning(script), { timeout: 20_000 }).toBe(false);
});

test("the live board shows what runs, and counts what does not fit the window", async () => {
  const { cli, json } = scratchProject(ENDLESS_AGENT);
  await json(["issue", "import", "-"], { input: '{"title": "One of many"}\n'.repeat(30) });
  const run = cli(["run", "--port", "0"], { terminal: true, env: { NO_COLOR: "1" } });
  const [screen] = await Promise.all([seen(run.stderr, "triaging"), seen(run.stderr, "30 unfinished · 26 not shown")]);
  expect(screen).toMatch(/One of many +triage +unknown +triaging \d+s/);
});

test("status says when no run is at work, and a second run is told of the first before it prints a link", async () => {
  const { cli, json } = scratchProject(ENDLESS_AGENT);
  await json(["issue", "new", "--title", "Endless"]);
  expect((await cli(["status"])).stdout).toContain("Nothing runs");

  await seen(cli(["run", "--no-dashboard"]).stderr, "To triage");
  const [second, status] = await Promise.all([cli(["run", "--port", "0"]), cli(["status"])]);
  expect(second).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Another `hydraflow run`") });
  expect(second.stderr).not.toContain("Dashboard:");
  expect(status.stdout).not.toContain("Nothing runs");
});
