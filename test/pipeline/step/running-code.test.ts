import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { pathWith } from "../../app/setup/support.ts";
import { createGitWorld, createWorld } from "../../support/in-process/world.ts";
import type { Call } from "../../support/scripted-agent.ts";

test("the planner and the reviewer run code in a clone that is set up, and nothing that they edit is kept", async () => {
  const seen: string[] = [];
  const tinker = ({ read, write, directory }: Call) => {
    seen.push(`${read("built.log").trim()} ${existsSync(`${directory}/notes.log`)}`);
    for (const path of ["README.md", "notes.log", "probe.js"]) write(path, "scribble\n");
    return undefined;
  };
  const implement = ({ write, directory, nth }: Call) => {
    expect(["notes.log", "probe.js"].filter((path) => existsSync(`${directory}/${path}`))).toEqual([]);
    write("work.txt", `round ${nth}\n`);
    return undefined;
  };
  const review = (call: Call) => tinker(call) ?? (call.nth === 0 ? { verdict: "changes" } : {});
  const world = await createGitWorld({
    files: { ".gitignore": "*.log\n", "work.txt": "base\n" },
    settings: { setup_command: "cp work.txt built.log" },
    script: { plan: tinker, implement, review },
  });
  await world.file();
  await world.run();

  expect(seen).toEqual(["base false", "round 0 false", "round 1 false"]);
  expect(world.git("show", "--name-only", "--format=", "main")).toBe("work.txt");
  const running = world.calls.filter(({ may_run }) => may_run);
  expect(running.map(({ role, writable, directory }) => [role, writable, existsSync(directory)])).toEqual(
    ["plan", "review", "review"].map((role) => [role, false, false]),
  );
  expect(world.prompt("plan")).toContain("reproduce it before you plan its fix");
});

test("where a sandbox is wanted and missing, they only read", async () => {
  const world = await createWorld({ env: { PATH: pathWith("git") } });
  world.configure({ sandbox: "auto" });
  await world.file();
  await world.run();

  expect([await world.stage(), world.calls.some(({ may_run }) => may_run)]).toEqual(["merged", false]);
  expect(world.prompt("review")).toContain("This run is read-only");
});
