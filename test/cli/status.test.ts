import { expect, test } from "vitest";
import { Raw } from "../support/scripted-agent.ts";
import { createWorld } from "../support/world.ts";

test("tokens are shown where cost is unknown, never as $0, and are priced where the user gives prices", async () => {
  const answer = { verdict: "park", clarity_score: 1, needs_discovery: false, reason: "Which page?" };
  const triage = new Raw(JSON.stringify({ answer, input_tokens: 40_000, output_tokens: 8000 }));
  const world = await createWorld({ script: { triage } });
  await world.file();
  await world.run();
  expect(await world.status()).toMatchObject({ cost_usd: null, unpriced_tokens: 48_000 });
  expect(await world.text("status")).toContain("48K tokens");

  world.configure({ agent: { ...world.agent, prices: { input: 2, output: 10 } } });
  await world.file();
  await world.run();
  expect(await world.status(2)).toMatchObject({ cost_usd: 0.16, unpriced_tokens: 0 });
});
