import { expect, test } from "vitest";
import { createWorld } from "../../../support/in-process/world.ts";

const OLD = /People want their data out|Token-guarded endpoints|The old plan/;

/** An issue with a brief, a direction that a person chose, and a plan that waits for approval. */
async function settled() {
  const world = await createWorld({
    settings: { plan_approval: "manual" },
    script: {
      triage: [{ clarity_score: 2 }, {}],
      discover: [{ opportunities: ["Download", "Email"], needs_human_choice: true }, { intent: "A fresh look." }],
      plan: [{ summary: "The old plan" }, {}],
    },
  });
  await world.file("Let people get their data");
  await world.run();
  await world.comment("/choose C");
  await world.run();
  expect(world.prompt("plan")).toContain("Token-guarded endpoints");
  return world;
}

test.each(["/redo triage", "/redo plan"])("after a rewrite, %s starts clean", async (directive) => {
  const world = await settled();
  await world.edit({ title: "Fix the footer's typo", body: "It says Copyrigth." });
  await world.comment(directive);
  await world.run();
  await world.comment("/approve");
  await world.run();

  expect(await world.stage()).toBe("merged");
  for (const role of ["plan", "implement", "review"]) {
    expect(world.prompt(role)).toContain("Copyrigth");
    expect(world.prompt(role)).not.toMatch(OLD);
  }
  expect((await world.show()).comments[0].body).not.toMatch(OLD);
});

test("without a rewrite, /redo plan keeps the direction that a person chose", async () => {
  const world = await settled();
  await world.comment("/redo plan");
  await world.run();

  expect(world.callsOf("plan")).toHaveLength(2);
  expect(world.prompt("plan")).toContain("Token-guarded endpoints");
});

test("of plans A, B and A again, the one that is approved is built", async () => {
  const world = await createWorld({
    settings: { plan_approval: "manual" },
    script: { plan: [{ summary: "Plan A" }, { summary: "Plan B" }, { summary: "Plan A" }] },
  });
  await world.file();
  for (const comment of ["Try another way.", "The first was better.", "/approve"]) {
    await world.run();
    await world.comment(comment);
  }
  await world.run();

  expect(world.prompt("implement")).toContain("Plan A");
  expect(world.prompt("implement")).not.toContain("Plan B");
  const plans = (await world.explain()).story.map(({ text }) => text).filter((text) => text.startsWith("Plan:"));
  expect(plans).toEqual(["Plan: Plan A", "Plan: Plan B", "Plan: Plan A"]);
});
