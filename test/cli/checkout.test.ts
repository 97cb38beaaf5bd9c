import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCommand } from "../support/in-process/command.ts";
import { createGitWorld, type WorldOptions } from "../support/in-process/world.ts";

const BRANCH = "hydraflow/issue-1";

async function stopped(script: WorldOptions["script"]) {
  const world = await createGitWorld({ script });
  const checkout = (...args: string[]) =>
    runCommand(["checkout", ...args, "--config", world.configFile], { cwd: world.root, env: world.env });
  await world.file("Add a file", { labels: ["hydraflow-plan"] });
  await expect(checkout("1")).rejects.toThrow("no change yet");
  await world.run();
  return { world, checkout };
}

test("a person takes unpushed work into a worktree, amends it and hands it back, and their other edits stay", async () => {
  const { world, checkout } = await stopped({
    implement: [{ outcome: "blocked" }, {}],
    review: [{ verdict: "changes" }, {}],
  });
  const folder = join(world.folder, "mine");
  world.write("README.md", "unsaved\n");
  expect(await checkout("1")).toMatch(/left as it is[\s\S]*issue edit 1 --add-label hydraflow-review/);
  expect(world.git("branch", "--show-current")).toBe("main");
  await expect(checkout("1", "--dir", world.root)).rejects.toThrow("exists already");

  mkdirSync(folder);
  expect(JSON.parse(await checkout("1", "--dir", folder, "--json"))).toMatchObject({
    branch: BRANCH,
    directory: folder,
  });
  expect(readFileSync(join(folder, "issue-1.txt"), "utf8")).toBe("attempt 0\n");
  world.git("-C", folder, "mv", "issue-1.txt", "renamed.txt");
  world.git("-C", folder, "commit", "--amend", "--message", "By hand");
  world.git("-C", folder, "switch", "--detach");
  writeFileSync(join(folder, "renamed.txt"), "still editing\n");
  world.script.implement = ({ write }) => write("rework.txt", "x\n");
  await world.edit({ addLabels: ["hydraflow-review"] });
  await world.run();

  expect(world.git("ls-tree", "--name-only", "main").split("\n")).toEqual(["README.md", "renamed.txt", "rework.txt"]);
  expect([world.read("README.md"), readFileSync(join(folder, "renamed.txt"), "utf8")]).toEqual([
    "unsaved\n",
    "still editing\n",
  ]);
  await expect(checkout("1")).rejects.toThrow("has merged");
});

test("a clean checkout is switched, and looking at a protected change does not approve it", async () => {
  const workflow = ".github/workflows/ci.yml";
  const { world, checkout } = await stopped({ implement: ({ write }) => write(workflow, "on: push\n") });
  await checkout("1");
  expect([world.git("branch", "--show-current"), world.read(workflow)]).toEqual([BRANCH, "on: push\n"]);
  world.git("switch", "main");
  await world.comment("/steer Try again");
  await world.run();
  expect((await world.status()).waiting.for).toBe("protected_approval");
});

test("the checkout is not switched to settings that an agent wrote", async () => {
  const { world, checkout } = await stopped({ implement: ({ write }) => write("hydraflow.yaml", "sandbox: off\n") });
  expect(await checkout("1")).toMatch(/own settings.*: hydraflow.yaml/);
  expect(world.git("branch", "--show-current")).toBe("main");
});
