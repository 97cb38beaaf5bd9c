import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MAX_LINE_LENGTH } from "../../src/process/lines.ts";
import { describeEnding, type ProcessRequest, runProcess } from "../../src/process/run.ts";
import { isRunning, scratchFolder } from "./support.ts";

async function shell(script: string, overrides: Partial<ProcessRequest> = {}) {
  const lines = { stdout: [] as string[], stderr: [] as string[] };
  const ending = await runProcess({
    argv: ["sh", "-c", script],
    directory: scratchFolder(),
    env: { PATH: process.env.PATH },
    signal: new AbortController().signal,
    timeoutMs: 60_000,
    ...overrides,
    onLine: (stream, line) => {
      lines[stream].push(line);
      overrides.onLine?.(stream, line);
    },
  });
  return { ending, ...lines };
}

test("lines and the exit status come through, and our environment is not inherited", async () => {
  const run = await shell('cat; echo "[$VITEST]" >&2; exit 3', { input: "a\r\n\n🎉" });
  expect(run).toEqual({ ending: { kind: "exited", code: 3 }, stdout: ["a", "", "🎉"], stderr: ["[]"] });
});

test("input that the program never reads is harmless", async () => {
  expect((await shell("true", { input: "x".repeat(5e6) })).ending).toEqual({ kind: "exited", code: 0 });
});

test("a line of megabytes gets through, and an endless one is cut", async () => {
  const long = (length: number) => `head -c ${length} /dev/zero; echo`;
  const run = await shell(`${long(4e6)}; ${long(2e7)}; echo end`);
  expect(run.stdout.map((line) => line.length)).toEqual([4e6, MAX_LINE_LENGTH, 3]);
});

test("death by a signal is reported", async () => {
  expect(describeEnding((await shell("kill -KILL $$")).ending)).toBe("was ended by SIGKILL");
});

test("a program that prints without end times out", async () => {
  expect((await shell("while :; do echo x; done", { timeoutMs: 100 })).ending).toEqual({ kind: "timeout" });
});

test("a silent program is idle", async () => {
  expect((await shell("sleep 1000", { idleTimeoutMs: 50 })).ending).toEqual({ kind: "idle" });
});

test("an abort ends a program that ignores SIGTERM", async () => {
  const controller = new AbortController();
  const request = { signal: controller.signal, onLine: () => controller.abort() };
  const run = await shell("trap '' TERM; echo $$; sleep 1000", request);
  expect(run.ending).toEqual({ kind: "stopped" });
  expect(isRunning(run.stdout[0])).toBe(false);
});

test("nothing starts after an abort", async () => {
  const run = await shell("echo ran", { signal: AbortSignal.abort() });
  expect(run).toMatchObject({ ending: { kind: "stopped" }, stdout: [] });
});

test("a background child that holds the pipes is ended with its parent", async () => {
  const run = await shell("sleep 1000 & echo $!");
  expect(run.ending).toEqual({ kind: "exited", code: 0 });
  expect(isRunning(run.stdout[0])).toBe(false);
});

const daemon = (prefix: string) => `mkfifo f; ${prefix} sh -c 'echo $$ > f; exec sleep 1000' & cat f`;

test.runIf(process.platform === "linux")("a daemon that left the group is ended too", async () => {
  expect(isRunning((await shell(daemon("setsid"))).stdout[0])).toBe(false);
});

test.runIf(process.platform === "linux")("a daemon that cannot be traced does not hang the run", async () => {
  const run = await shell(daemon("env -i setsid"));
  process.kill(Number(run.stdout[0]));
  expect(run.ending).toEqual({ kind: "exited", code: 0 });
});

test("every tree at work ends when we are killed", async () => {
  const main = `import { spawn } from "node:child_process";
    import { ProcessTree } from ${JSON.stringify(join(import.meta.dirname, "../../src/process/tree.ts"))};
    const [first, ...leaders] = [1, 2, 3].map(() => spawn("sleep", ["1000"], { detached: true }).pid);
    const finished = new ProcessTree(first, "t");
    for (const pid of leaders) new ProcessTree(pid, "u");
    await finished.end();
    console.log(leaders.join(" "));`;
  const child = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "--eval", main]);
  const pids = String(await once(child.stdout, "data"))
    .trim()
    .split(" ");
  expect(pids.map(isRunning)).toEqual([true, true]);
  child.kill("SIGKILL");
  await expect.poll(() => pids.map(isRunning), { timeout: 30_000 }).toEqual([false, false]);
});

test.each([
  [{ argv: ["no-such-program"] }, "no-such-program was not found"],
  [{ argv: [import.meta.filename] }, "is not executable"],
  [{ argv: ["echo", "a\0b"] }, "NUL"],
  [{ directory: "/no/such/folder" }, "does not exist"],
])("%j cannot be started", async (overrides, reason) => {
  expect((await shell("true", overrides)).ending).toEqual({
    kind: "unstartable",
    reason: expect.stringContaining(reason),
  });
});
