import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createGitWorld, createWorld } from "../../../support/in-process/world.ts";
import { Raw } from "../../../support/scripted-agent.ts";

const KEY = "invented-provider-key-7391";
const withKey = { env: { SHOP_API_KEY: KEY }, workspace: { env: ["SHOP_API_KEY"] } };

test.each([".github/workflows/ci.yml", "hydraflow.yaml", ".env"])(
  "a change to %s is not pushed until /approve",
  async (path) => {
    const world = await createWorld({ script: { implement: ({ write }) => write(path, "# changed\n") } });
    await world.file();
    await world.run();
    expect((await world.status()).waiting).toEqual({
      for: "protected_approval",
      detail: expect.stringContaining(path),
    });
    expect(world.branches()).toEqual(["main"]);

    await world.comment("/approve");
    await world.run();
    expect([await world.stage(), world.calls.length]).toEqual(["merged", 4]);
  },
);

test("the file given as --config is protected, whatever its name", async () => {
  const script = { implement: ({ write }) => write("rules.yaml", "merge: auto\n") };
  const world = await createWorld({ script, configPath: "rules.yaml" });
  await world.file();
  await world.run();
  expect((await world.status()).waiting.for).toBe("protected_approval");
});

test("an approval covers one commit: a rework asks again only if it changes a protected file again", async () => {
  const workflow = ".github/workflows/ci.yml";
  const world = await createWorld({
    script: {
      implement: [({ write }) => write(workflow, "one"), {}, ({ write }) => write(workflow, "two")],
      review: { verdict: "changes" },
    },
  });
  await world.file();
  await world.run();
  await world.comment("/approve");
  await world.run();

  expect(world.callsOf("implement")).toHaveLength(3);
  expect((await world.status()).waiting.for).toBe("protected_approval");
  expect(world.read(workflow, "hydraflow/issue-1")).toBe("one");
});

test("a diff that holds one of our secrets is never pushed, even in a binary file", async () => {
  const world = await createGitWorld({ env: withKey.env, settings: { workspace: withKey.workspace } });
  world.script.implement = [
    ({ write }) => write("config.bin", `\0${KEY}`),
    ({ write }) => write("config.bin", "read from the environment"),
  ];
  await world.file();
  await world.run();

  expect(world.prompt("implement")).toContain("A secret is written in: config.bin");
  expect(await world.stage()).toBe("merged");
  expect(world.git("log", "--all", "--patch", "--text")).not.toContain(KEY);
});

test("secrets are removed before a transcript or an answer is stored, posted or committed", async () => {
  const answer = { outcome: "done", summary: `Used ${KEY}.` };
  const world = await createGitWorld({ env: withKey.env, settings: { workspace: withKey.workspace } });
  world.script.plan = { summary: `Call it with ${KEY}, and tell @everyone. Fixes #9.` };
  world.script.implement = ({ write }) => {
    write("change.txt", "x");
    return new Raw(`key=${KEY}\n${btoa(KEY)}\n${JSON.stringify({ answer })}\n`);
  };
  await world.file();
  await world.run();

  expect(await world.logs()).toContain("key=[redacted]");
  expect(await world.lastComment()).toMatch(/Call it with \[redacted\]/);
  expect(await world.lastComment()).not.toMatch(/@everyone|Fixes #9/);
  expect(world.git("log")).toContain("Used [redacted].");
  for (const file of readdirSync(world.home).filter((name) => name.startsWith("hydraflow.db"))) {
    expect(readFileSync(join(world.home, file), "latin1")).not.toMatch(new RegExp(`${KEY}|${btoa(KEY).slice(0, 30)}`));
  }
});

test("an issue's dollar cap holds across restarts, and /resume grants one more allowance", async () => {
  const world = await createWorld({ settings: { max_issue_cost_usd: 0.2 } });
  await world.file();
  await world.run();
  await world.run();
  expect(await world.status()).toMatchObject({ waiting: { for: "cap" }, cost_usd: 0.2 });
  expect(world.calls.map((call) => call.budget_usd)).toEqual([0.2, 0.1]);

  await world.comment("/resume");
  await world.run();
  expect(await world.status()).toMatchObject({ stage: "merged", cost_usd: 0.4 });
});

test("the day's budget holds over all issues and across restarts", async () => {
  const world = await createWorld({ settings: { max_daily_cost_usd: 0.5 } });
  await world.file();
  await world.run();
  await world.file();
  await world.run();
  await world.run();

  expect(world.roles(2)).toEqual(["triage"]);
  expect(await world.status(2)).toMatchObject({ stage: "plan", waiting: { for: "budget" } });
});

test("the lifetime cap stops an issue whose retry counters keep being reset", async () => {
  const world = await createWorld({
    script: { triage: new Raw("", 1) },
    settings: { max_issue_attempts: 1, max_issue_runs: 2 },
  });
  await world.file();
  for (let round = 0; round < 3; round++) {
    if (round > 0) await world.comment("/resume");
    await world.run();
  }

  expect([world.calls.length, (await world.status()).waiting.for]).toEqual([2, "cap"]);
});
