import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { Mirror } from "../../src/git/mirror.ts";
import { claimPackingIfDue, packMirror, removeScratch } from "../../src/workspace/sweep.ts";
import { scratchFolder } from "../support/git.ts";
import { createGitWorld } from "../support/in-process/world.ts";

const DAY_MS = 86_400_000;
const daysAgo = (days: number) => new Date(Date.now() - days * DAY_MS);

test("clean-up takes what finished issues have left, and keeps work that was never pushed", async () => {
  const world = await createGitWorld();
  const [merged, closed, takenOut, waiting] = [1, 2, 3, 4];
  world.script.implement = ({ issue, write }) => {
    write(`work-${issue.number}.txt`, "never pushed\n");
    return issue.number === merged ? {} : { outcome: "blocked", summary: "Which colour?" };
  };
  for (let count = 0; count < 4; count++) await world.file("Add a file", { labels: ["hydraflow-plan"] });
  await world.run();
  const { folders, store, name } = await world.project();
  const inMirror = (...args: string[]) => world.git("--git-dir", folders.mirror, ...args);
  const saved = (number: number) => inMirror("for-each-ref", "--format=%(objectname)", `refs/hydraflow/${number}`);
  const hasTranscript = async (number: number) =>
    (await store.transcripts.read({ repo: name, number }, 0, 1)).length > 0;

  writeFileSync(join(folders.workspaces, "issue-2", "by-hand.txt"), "A person's edit.");
  await world.close(closed);
  await world.edit({ removeLabels: ["hydraflow-hitl"] }, takenOut);
  // The first run learns that they are finished, and the next clears up.
  await world.run();
  await world.run();
  expect(readdirSync(folders.workspaces)).toEqual(["issue-4"]);
  expect(inMirror("log", "--format=%s", ...saved(closed).split("\n"), "--", "by-hand.txt")).toBe(
    "Save unfinished work",
  );
  expect([saved(merged) !== "", await hasTranscript(merged)]).toEqual([true, true]);

  const trash = join(folders.workspaces, "../trash");
  mkdirSync(join(trash, "left-by-a-kill"));
  world.configure({ keep_days: 0 });
  utimesSync(join(folders.mirror, "last-packed"), daysAgo(8), daysAgo(8));
  // Old enough to be deleted, were they on no ref.
  execaSync("find", [join(folders.mirror, "objects"), "-type", "f", "-exec", "touch", "-t", "200101010000", "{}", "+"]);
  await world.run();
  expect(await Promise.all([merged, closed, takenOut, waiting].map(hasTranscript))).toEqual([
    false,
    false,
    false,
    true,
  ]);
  expect([saved(merged), readdirSync(trash)]).toEqual(["", []]);
  expect(inMirror("count-objects")).toMatch(/^0 objects/);
  for (const number of [closed, takenOut]) {
    expect(await world.diff(number)).toContain("+never pushed");
  }

  world.script.implement = () => undefined;
  await world.reopen(closed);
  await world.comment("Blue.", closed);
  await world.run();
  expect(world.read("work-2.txt")).toBe("never pushed\n");
});

test("packing keeps an object on no ref for as long as a run may need it", async () => {
  const mirror = scratchFolder();
  const git = (args: string[], input = "") => execaSync("git", args, { cwd: mirror, input, reject: false });
  git(["init", "--bare"]);
  const blob = git(["hash-object", "-w", "--stdin"], "In a workspace's index.").stdout;
  await packMirror(new Mirror(mirror), daysAgo(1).getTime());
  expect(git(["cat-file", "-e", blob]).exitCode).toBe(0);
  await packMirror(new Mirror(mirror), daysAgo(-1).getTime());
  expect(git(["cat-file", "-e", blob]).exitCode).toBe(1);
});

test("a new mirror is not packed, and an old one once in each period", async () => {
  const mirror = scratchFolder();
  const ask = () => claimPackingIfDue(mirror, daysAgo(7).getTime());
  expect([await ask(), await ask()]).toEqual([false, false]);
  utimesSync(join(mirror, "last-packed"), daysAgo(8), daysAgo(8));
  expect([await ask(), await ask()]).toEqual([true, false]);
});

test("only old scratch folders of ours are deleted", async () => {
  const folder = scratchFolder();
  const ages = {
    "hydraflow-codex-abc123": 9,
    "hydraflow-run-abc123": 9,
    "hydraflow-codex-def456": 1,
    "hydraflow-backup": 9,
  };
  for (const [name, days] of Object.entries(ages)) {
    mkdirSync(join(folder, name));
    utimesSync(join(folder, name), daysAgo(days), daysAgo(days));
  }
  await removeScratch(folder, daysAgo(8).getTime());
  expect(Object.keys(ages).map((name) => existsSync(join(folder, name)))).toEqual([false, false, true, true]);
});
