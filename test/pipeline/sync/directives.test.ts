import { expect, test } from "vitest";
import { createWorld } from "../../support/in-process/world.ts";
import { Raw } from "../../support/scripted-agent.ts";

const CLEAR = ["triage", "plan", "implement", "review"];

/** The first implementer writes half its work, hears the comment, and would then go on for ever. */
async function interrupted(comment: string) {
  const world = await createWorld({ settings: { max_issue_attempts: 1 } });
  world.script.implement = [
    async ({ write, ended }) => {
      write("half.txt", "half done");
      await world.comment(comment);
      await ended;
    },
    {},
  ];
  await world.file();
  await world.run();
  return world;
}

test("/abort ends the run and keeps its work; a remark leaves it stopped, and /resume goes on", async () => {
  const world = await interrupted("/ABORT");
  await world.comment("I'll look tomorrow");
  await world.run();
  expect(await world.status()).toMatchObject({ labels: ["hydraflow-hitl"], waiting: { for: "abort" } });
  expect(world.callsOf("implement")).toHaveLength(1);

  await world.comment("/resume");
  await world.run();
  expect(world.read("half.txt")).toBe("half done");
});

test("/pause ends the run and keeps the label until /resume", async () => {
  const world = await interrupted("/pause");
  expect(await world.status()).toMatchObject({ labels: ["hydraflow-ready"], waiting: { for: "paused" } });

  await world.comment("/resume");
  await world.run();
  expect(world.read("half.txt")).toBe("half done");
});

test("/steer restarts an agent that cannot take it live, and reaches every later prompt", async () => {
  const world = await interrupted("/steer Use tabs.\nKeep the old name.");

  expect(world.roles()).toEqual(["triage", "plan", "implement", "implement", "review"]);
  for (const role of ["implement", "review"]) expect(world.prompt(role)).toContain("Use tabs.\nKeep the old name.");
  expect(world.read("half.txt")).toBe("half done");
});

test("/redo plan ends the run and counts as a route-back", async () => {
  const world = await interrupted("/redo plan");

  expect(world.roles().slice(3)).toEqual(["research", "discover", "discover_check", "plan", "implement", "review"]);
});

test("a directive on a queued issue acts once, also across restarts", async () => {
  const world = await createWorld();
  await world.file();
  await world.comment("/pause");
  await world.run();
  expect(world.calls).toEqual([]);

  await world.comment("/resume");
  await world.run();
  await world.run();
  expect(world.roles()).toEqual(CLEAR);
  expect((await world.show()).comments).toHaveLength(3);
});

test("a comment that arrives during a run that then fails reaches the next run", async () => {
  const world = await createWorld();
  world.script.plan = [() => world.comment("Mind the cache.").then(() => new Raw("", 1)), {}];
  await world.file();
  await world.run();

  expect(world.prompt("plan")).toContain("Mind the cache.");
});

test.each(["plan", "implement"])(
  "a reply answers a blocked %s run, and the issue goes on where it was",
  async (role) => {
    const world = await createWorld({ script: { [role]: [{ outcome: "blocked", summary: "Which currency?" }, {}] } });
    await world.file();
    await world.run();
    expect(await world.show()).toMatchObject({ labels: ["hydraflow-hitl"] });
    expect(await world.lastComment()).toContain("Which currency?");

    await world.comment("Euros.");
    await world.run();
    expect(world.prompt(role)).toMatch(/Which currency\?/);
    expect(world.prompt(role)).toContain("Euros.");
    expect([world.calls.length, await world.stage()]).toEqual([5, "merged"]);
  },
);

test("/steer restarts an issue whose attempts are used up", async () => {
  const world = await createWorld({ script: { implement: [() => ({}), {}] }, settings: { max_issue_attempts: 1 } });
  await world.file();
  await world.run();
  await world.comment("/steer Put it in the root folder.");
  await world.run();

  expect(await world.stage()).toBe("merged");
});

test("a capped issue stays stopped at a remark, and /resume grants one more allowance", async () => {
  const world = await createWorld({ settings: { max_issue_runs: 1 } });
  await world.file();
  await world.run();
  await world.comment("That is a lot.");
  await world.run();
  expect(await world.status()).toMatchObject({ labels: ["hydraflow-hitl"], waiting: { for: "cap" } });

  await world.comment("/resume");
  await world.run();
  expect(world.roles()).toEqual(["triage", "plan"]);
});

test("under manual plan approval a reply revises the plan, and /approve builds it", async () => {
  const world = await createWorld({ settings: { plan_approval: "manual" } });
  await world.file();
  await world.run();
  await world.comment("Add a test as well.");
  await world.run();
  expect(world.roles()).toEqual(["triage", "plan", "plan"]);
  expect(world.prompt("plan")).toContain("Add a test as well.");

  await world.comment("/approve");
  await world.run();
  expect(world.roles()).toEqual(["triage", "plan", "plan", "implement", "review"]);
});

test("a plan that awaits approval is not built by /redo or a retracted /approve, and is redrawn for guidance", async () => {
  const world = await createWorld({ settings: { plan_approval: "manual" } });
  await world.file();
  await world.run();
  for (const comments of [
    ["/redo implement", "/approve", "Wait, not yet."],
    ["/abort", "/steer Use a queue."],
  ]) {
    for (const comment of comments) await world.comment(comment);
    await world.run();
  }

  expect(world.roles()).toEqual(["triage", "plan", "plan", "plan"]);
  expect(world.prompt("plan")).toContain("Use a queue.");
});

test("under manual merge only /approve merges, and only the commit that was asked about", async () => {
  const world = await createWorld({ settings: { merge: "manual" } });
  await world.file();
  await world.comment("/approve");
  await world.run();
  await world.comment("looks fine");
  await world.comment("/resume");
  await world.run();
  expect(await world.stage()).toBe("hitl");

  world.push("hydraflow/issue-1", { "late.txt": "x" });
  await world.comment("/approve");
  await world.run();
  expect([await world.stage(), world.callsOf("review").length]).toEqual(["hitl", 2]);

  await world.comment("/approve");
  await world.run();
  expect([await world.stage(), world.callsOf("review").length]).toEqual(["merged", 2]);
});

test.each([
  ["a reply", (world) => world.comment("Firefox 140.")],
  ["an edit", (world) => world.edit({ body: "Firefox 140." })],
])("%s wakes a parked issue", async (_what, act) => {
  const world = await createWorld({ script: { triage: [{ verdict: "park" }, {}] } });
  await world.file();
  await world.run();
  await act(world);
  await world.run();

  expect(world.roles()).toEqual(["triage", ...CLEAR]);
  expect(world.prompt("triage")).toContain("Firefox 140.");
});

test("`hydraflow pause` starts no run until `hydraflow resume`", async () => {
  const world = await createWorld();
  await world.file();
  await world.pause();
  await world.run();
  expect(world.calls).toEqual([]);
  expect((await world.status()).waiting.for).toBe("global_pause");

  world.start();
  await world.file();
  await world.until(async () => expect(await world.lastComment(2)).toContain("Everything is paused"));
  await world.resume();
  await world.until(async () => expect([await world.stage(1), await world.stage(2)]).toEqual(["merged", "merged"]));
});

test("with an empty list of authorised users, no comment steers or reaches a prompt", async () => {
  const world = await createWorld({ settings: { human_steering_authorized_users: [] } });
  await world.file();
  await world.comment("/abort secret words");
  await world.run();

  expect(await world.stage()).toBe("merged");
  expect(JSON.stringify(world.calls.map((call) => call.prompt))).not.toContain("secret words");
});
