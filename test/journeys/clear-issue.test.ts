import { expect, test } from "vitest";
import { createWorld } from "../support/world.ts";

test("a clear issue is merged for exactly four agent runs and one comment", async () => {
  const world = await createWorld({ settings: { check_command: "test -f issue-1.txt" } });
  const json = async (...args: string[]) => JSON.parse((await world.cli(...args, "--json")).stdout);
  expect(await json("issue", "new", "--title", "Add a file")).toEqual({ number: 1 });

  await world.run();

  expect(world.roles()).toEqual(["triage", "plan", "implement", "review"]);
  expect(world.calls.map((call) => call.writable)).toEqual([false, false, true, false]);
  expect(await json("issue", "show", "1")).toMatchObject({
    state: "closed",
    stage: "merged",
    labels: ["hydraflow-fixed"],
    comments: [{ body: expect.stringContaining("$0.40") }],
    pull_request: { number: 1, state: "merged", branch: "hydraflow/issue-1" },
  });
  expect(world.read("issue-1.txt")).toBe("attempt 0\n");
  expect(world.git("log", "--format=%s")).toBe("Add the file\nStart");
  expect(world.git("status", "--porcelain")).toBe("");
  expect(world.git("branch", "--format=%(refname:short)")).toBe("main");

  expect(await world.status()).toMatchObject({ stage: "merged", waiting: null, cost_usd: 0.4 });
  expect((await json("explain", "1")).gate).toMatchObject([{ research: false, discover: false, shape: false }]);
  expect((await world.cli("diff", "1")).stdout).toContain("+attempt 0");
  expect((await world.cli("logs", "1")).stdout).toContain("working");
});
