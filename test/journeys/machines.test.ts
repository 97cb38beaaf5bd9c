import { chmodSync, cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld } from "../support/world.ts";

test("commits work for a user with no identity, who signs commits and has global hooks", async () => {
  const world = await createWorld();
  const hooks = world.env.HOME;
  for (const hook of ["pre-commit", "pre-push", "pre-receive", "post-merge", "reference-transaction"]) {
    writeFileSync(join(hooks, hook), "#!/bin/sh\nexit 1\n");
    chmodSync(join(hooks, hook), 0o755);
  }
  const config = `[core]\nhooksPath=${hooks}\n[commit]\ngpgSign=true\n[gpg]\nprogram=false\n[user]\nuseConfigOnly=true\n`;
  writeFileSync(join(hooks, ".gitconfig"), config);
  await world.file();
  await world.run();

  expect(world.read("issue-1.txt")).toBe("attempt 0\n");
});

test("read-only folders that the check and the agent leave do not keep a user who is not root from merging", async () => {
  const lock = "mkdir -p cache/mod && touch cache/mod/x && chmod 555 cache/mod cache";
  const world = await createWorld({
    unprivileged: true,
    files: { ".gitignore": "cache/\n", "src/a.txt": "one\n" },
    settings: { setup_command: lock, check_command: "! touch cache/mod/y" },
  });
  world.script.implement = ({ write, directory }) => {
    write("src/a.txt", "two\n");
    write("hidden/b.txt", "b");
    chmodSync(`${directory}/src`, 0o555);
    chmodSync(`${directory}/hidden`, 0);
  };
  await world.file("Add a file", { labels: ["hydraflow-plan"] });
  await world.run();

  expect([world.read("src/a.txt"), world.read("hidden/b.txt")]).toEqual(["two\n", "b"]);
  expect(["workspaces", "checks", "trash"].flatMap((name) => readdirSync(`${world.home}/local/${name}`))).toEqual([]);
});

test("after a backup from before it ran is restored, an issue is seen to be merged, and a new one is not", async () => {
  const world = await createWorld();
  const backup = `${world.folder}/backup`;
  const file = (title: string) => world.cli("issue", "new", "--title", title, "--label", "hydraflow-plan");
  await file("Add a file");
  cpSync(world.home, backup, { recursive: true });
  await file("Filed after the backup");
  await world.run();
  rmSync(world.home, { recursive: true });
  cpSync(backup, world.home, { recursive: true });
  await file("Has the same number");
  await world.run();

  expect([world.callsOf("implement", 1).length, world.callsOf("implement", 2).length]).toEqual([1, 2]);
  expect(await world.show(1)).toMatchObject({ state: "closed", stage: "merged" });
  expect(world.git("rev-list", "--count", "main")).toBe("4");
});
