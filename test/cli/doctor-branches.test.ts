import { execa } from "execa";
import { expect, test } from "vitest";
import type { Diagnosis } from "../../src/ports/forge-server.ts";
import { startGitHub } from "../support/github/index.ts";
import { createWorld } from "../support/world.ts";

type World = Awaited<ReturnType<typeof createWorld>>;

async function blockers(world: World): Promise<Diagnosis[]> {
  const { findings }: { findings: Diagnosis[] } = JSON.parse((await world.cli("doctor", "--json")).stdout);
  return findings.filter(({ subject, level }) => subject === "branches" && level === "problem");
}

function runFix(world: World, { fix = "" }: Diagnosis, env = {}) {
  const [, command = "false"] = fix.split("`");
  return execa("sh", ["-c", command], { cwd: world.root, env: { ...world.env, ...env }, extendEnv: false });
}

test.each([
  [["hydraflow", "hydraflow-old"], 1],
  [["hydraflow/issue-3/x", "hydraflow/issue-4/it's/$HOME;a"], 2],
  [["hydraflow/issue-3", "hydraflow/notes/x", "hydraflow/issue-x/y", "old/hydraflow", "hydraflow-2"], 0],
])("of the local branches %j, %i are in the way, and the command given renames them", async (branches, count) => {
  const world = await createWorld();
  for (const branch of branches) world.git("branch", branch);
  const found = await blockers(world);
  expect(found).toHaveLength(count);

  for (const finding of found) await runFix(world, finding);
  expect(await blockers(world)).toEqual([]);
  expect(world.git("branch").split("\n")).toHaveLength(branches.length + 1);
});

test("on a remote forge only the forge's branches count, and the command given keeps the commits", async () => {
  const remote = await startGitHub();
  const world = await createWorld({ remote });
  world.git("branch", "hydraflow/issue-3/x");
  const commit = await remote.maintainer.push("hydraflow", { "notes.txt": "Mine\n" });
  const found = await blockers(world);
  expect(found).toMatchObject([{ detail: expect.stringContaining("The branch hydraflow keeps") }]);
  expect(JSON.stringify(found)).not.toContain(remote.token);

  const login = Buffer.from(`maintainer:${remote.tokenOf("maintainer")}`).toString("base64");
  const signedIn = {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${login}`,
  };
  for (const finding of found) await runFix(world, finding, signedIn);
  expect(await blockers(world)).toEqual([]);
  expect(await remote.inspect("rev-parse", "hydraflow-old")).toContain(commit);
});
