import { expect, test } from "vitest";
import { createWorld } from "../../../support/in-process/world.ts";
import { Raw } from "../../../support/scripted-agent.ts";

const VAGUE = { clarity_score: 3 };
const BUILD = ["plan", "implement", "review"];

test("a vague issue is researched first, and the brief reaches the planner", async () => {
  const world = await createWorld({ script: { triage: VAGUE } });
  await world.file();
  await world.run();

  expect(world.roles()).toEqual(["triage", "discover", "discover_check", ...BUILD]);
  expect(world.prompt("plan")).toContain("People want their data out of the product.");
  expect((await world.show()).comments).toMatchObject([{ body: expect.stringContaining("discovery first") }]);
  expect((await world.explain()).gate).toEqual([
    { research: false, discover: true, shape: false, reasons: [expect.stringContaining("clarity 3")] },
  ]);
});

test("an escalated issue gets code research and then discovery", async () => {
  const world = await createWorld();
  await world.file("Try again", { labels: ["HITL-Escalation"] });
  await world.run();

  expect(world.roles()).toEqual(["triage", "research", "discover", "discover_check", ...BUILD]);
  expect(world.prompt("discover")).toContain("The code lives in one file.");
  expect(world.prompt("plan")).toContain("The code lives in one file.");
});

test("a weak brief is retried with the findings, and planning goes on when attempts run out", async () => {
  const world = await createWorld({
    script: { triage: VAGUE, discover_check: { passed: false, findings: ["No criterion can be tested."] } },
  });
  await world.file();
  await world.run();

  const attempt = ["discover", "discover_check"];
  expect(world.roles()).toEqual(["triage", ...attempt, "discover_expand", ...attempt, ...attempt, ...BUILD]);
  expect(world.callsOf("discover")[1]?.prompt).toContain("Who reads the reports?");
  expect(world.prompt("discover")).toContain("No criterion can be tested.");
  expect(world.prompt("plan")).toContain("No criterion can be tested.");
});

test("a brief that only repeats the issue is sent back with no checking run", async () => {
  const world = await createWorld({
    script: { triage: VAGUE, discover: [{ intent: "Make it better!" }, {}] },
    settings: { max_discover_expansions: 0 },
  });
  await world.file("make it better");
  await world.run();

  expect(world.roles()).toEqual(["triage", "discover", "discover", "discover_check", ...BUILD]);
});

test("with no discovery attempts there is one run, unchecked", async () => {
  const world = await createWorld({
    script: { triage: VAGUE, discover: { intent: "" } },
    settings: { max_discover_attempts: 0 },
  });
  await world.file();
  await world.run();

  expect(world.roles()).toEqual(["triage", "discover", ...BUILD]);
});

test("helpers that fail do not block planning, and the status comment says what is missing", async () => {
  const crash = new Raw("", 1);
  const world = await createWorld({ script: { research: crash, discover: crash } });
  await world.file("Try again", { labels: ["hitl-escalation"] });
  await world.run();

  expect(await world.stage()).toBe("merged");
  expect(await world.lastComment()).toMatch(/Missing:\*\* code research[\s\S]*Missing:\*\* discovery/);
});

test("the planner's request for discovery is honoured once, and then it must plan", async () => {
  const request = { outcome: "discover", summary: "Two things are called export." };
  const world = await createWorld({ script: { plan: [request, request, {}] } });
  await world.file();
  await world.run();

  expect(world.roles()).toEqual(["triage", "plan", "discover", "discover_check", "plan", ...BUILD]);
  expect(world.prompt("discover")).toContain("Two things are called export.");
  expect((await world.explain()).gate).toMatchObject([{ discover: true }]);
});

test("a planner that only ever asks for discovery ends with a person, and an epic child gets none", async () => {
  const world = await createWorld({ script: { plan: { outcome: "discover" } }, settings: { max_issue_attempts: 1 } });
  await world.file("Part", { labels: ["hydraflow-plan", "hydraflow-epic-child"] });
  await world.run();

  expect(world.roles()).toEqual(["plan", "plan"]);
  expect(await world.stage()).toBe("hitl");
});

test("a complex plan is reviewed and revised twice, and open concerns go on to implement and review", async () => {
  const world = await createWorld({
    script: { plan: { complexity_score: 6 }, plan_review: { passed: false, findings: ["It breaks old exports."] } },
  });
  await world.file();
  await world.run();

  const round = ["plan", "plan_review"];
  expect(world.roles()).toEqual(["triage", ...round, ...round, ...round, "implement", "review"]);
  for (const role of BUILD) expect(world.prompt(role)).toContain("It breaks old exports.");
});

test("a request that needs an answer and no code gets a comment and no pull request", async () => {
  const world = await createWorld({
    script: { plan: { outcome: "nothing_to_do", summary: "Press the blue button." } },
  });
  await world.file("How do I export?");
  await world.run();

  expect(await world.show()).toMatchObject({ state: "closed", labels: [], pull_request: null });
  expect(await world.lastComment()).toContain("Press the blue button.");
});

test.each(["hydraflow-discover", "hydraflow-shape"])(
  "the retired label %s means plan, with discovery",
  async (label) => {
    const world = await createWorld();
    await world.file("Old issue", { labels: [label] });
    await world.run();

    expect(world.roles()).toEqual(["discover", "discover_check", ...BUILD]);
    expect((await world.show()).labels).toEqual(["hydraflow-fixed"]);
  },
);

test("the repository's guidance and people's comments reach every role", async () => {
  const world = await createWorld({ files: { "AGENTS.md": "Indent with tabs.\n" } });
  await world.file();
  await world.comment("Keep the old format.");
  await world.run();

  expect(world.calls).toHaveLength(4);
  for (const { prompt } of world.calls) {
    expect(prompt).toContain("Indent with tabs.");
    expect(prompt).toContain("Keep the old format.");
  }
});
