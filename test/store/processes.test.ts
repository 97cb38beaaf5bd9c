import { once } from "node:events";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { lockRun } from "../../src/store/run-lock.ts";
import { createStore } from "../../src/store/store.ts";
import { bundle } from "../support/bundle.ts";
import { scratchFolder } from "../support/git.ts";
import { scratchDatabase } from "./scratch.ts";

/** Resolves once the script has printed something. */
async function start(script: string, ...args: string[]) {
  const child = execa(process.execPath, [script, ...args], { reject: false });
  onTestFinished(() => void child.kill("SIGKILL"));
  await Promise.race([once(child.stdout, "data"), child]);
  return { child };
}

it("loses no write when several processes create and use the database at once", async () => {
  const [script, file] = [await bundle("test/store/sqlite-child.ts"), join(scratchFolder(), "home/state.db")];
  const started = await Promise.all([1, 2, 3, 4].map(() => start(script, "write", file)));
  for (const { child } of started) child.stdin.end("go");
  for (const { child } of started) expect(await child).toMatchObject({ stderr: "", exitCode: 0 });
  const { transcripts } = createStore(await scratchDatabase(file));
  expect(await transcripts.read({ repo: "shop", number: 1 }, 0, 100)).toHaveLength(80);
});

it("refuses a second run by naming the first, until the first is dead", async () => {
  const home = join(scratchFolder(), "home");
  const { child } = await start(await bundle("test/store/sqlite-child.ts"), "lock", home);
  await expect(lockRun(home)).rejects.toThrow(new RegExp(`pid ${child.pid}, since \\d{4}-`));
  child.kill("SIGKILL");
  await child;
  const release = await lockRun(home);
  await expect(lockRun(home)).rejects.toThrow(`pid ${process.pid}`);
  release();
  release();
  (await lockRun(home))();
});
