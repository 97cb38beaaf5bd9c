import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Raw } from "../support/scripted-agent.ts";
import { createWorld } from "../support/world.ts";

test("while a provider is paused the fallback agent works, at its own prices, and the first agent returns afterwards", async () => {
  const world = await createWorld({ env: { SPARE: "yes" } });
  const fallback = { ...world.agent, env: ["SPARE"], prices: { input: 1, output: 1 } };
  world.configure({ agent: { ...world.agent, fallback } });
  const answer = { verdict: "ready", clarity_score: 9, needs_discovery: false, reason: "Clear." };
  world.script.triage = ({ env }) =>
    env.SPARE ? new Raw(JSON.stringify({ answer, input_tokens: 2_000_000 })) : new Raw("", 75);
  // The pause ends while the planner works.
  const { store } = await world.project();
  world.script.plan = async () => {
    const [{ until = 0 } = {}] = await store.pauses.list();
    await sleep(until - Date.now());
  };
  await world.file();
  await world.run();

  const { stage, agents, cost_by_role } = await world.explain();
  expect(stage).toBe("merged");
  expect(agents.map(({ role, fallback }) => [role, fallback])).toEqual([
    ["triage", false],
    ["triage", true],
    ["plan", expect.any(Boolean)],
    ["implement", false],
    ["review", false],
  ]);
  expect(cost_by_role[0]).toMatchObject({ role: "triage", cost_usd: 2 });
  expect(await world.text("explain", "1")).toContain("The triage run uses the fallback agent");
});
