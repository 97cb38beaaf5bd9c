import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { git } from "../../src/git/git.ts";
import { scratchFolder } from "../support/git.ts";

const hanging = { "alias.hang": "!echo $$ > pid; exec sleep 60" };

test("a signal ends git and what it started", async () => {
  const cwd = scratchFolder();
  const stop = new AbortController();
  const running = git(["hang"], { cwd, config: hanging, signal: stop.signal });
  const pid = await vi.waitFor(() => Number(readFileSync(join(cwd, "pid"), "utf8")) || expect.fail(), 20_000);
  stop.abort();
  await expect(running).rejects.toBe(stop.signal.reason);
  const isAlive = () => existsSync(`/proc/${pid}`) && !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z");
  await vi.waitFor(() => expect(isAlive()).toBe(false), 20_000);
});

test("a git that hangs is given up on", async () => {
  await expect(git(["hang"], { cwd: scratchFolder(), config: hanging, timeoutMs: 100 })).rejects.toThrow(/took over/);
});

test("a folder that is missing is named", async () => {
  await expect(git(["version"], { cwd: join(scratchFolder(), "gone") })).rejects.toThrow(/start git in .*gone/);
});
