import { expect, onTestFinished, test } from "vitest";
import { byRole, inTurn, startScriptedModel } from "../support/scripted-model.ts";
import { createWorld } from "../support/world.ts";

test("the real Claude Code takes an issue to merge", async () => {
  const model = await startScriptedModel(
    byRole({
      triage: inTurn({ answer: { verdict: "ready", clarity_score: 9, needs_discovery: false, reason: "Clear." } }),
      plan: inTurn({ answer: { outcome: "plan", summary: "Write the greeting." } }),
      implement: inTurn(
        { tool: "Bash", input: { command: "echo hello > greeting.txt" } },
        { answer: { outcome: "done", summary: "Wrote it.", title: "Add a greeting" } },
      ),
      review: inTurn(
        { tool: "Bash", input: { command: "git log --format=%s" } },
        { answer: { verdict: "approve", summary: "Right." } },
      ),
    }),
  );
  onTestFinished(() => model.stop());
  const world = await createWorld({
    env: model.env,
    settings: { agent: { kind: "claude" }, check_command: "grep hello greeting.txt" },
  });
  await world.file("Greet people");
  await world.run();

  expect(world.read("greeting.txt")).toBe("hello\n");
  expect(model.requests.at(-1)?.toolResults.join()).toContain("Add a greeting");
  const { stage, cost_usd } = await world.status();
  expect(stage).toBe("merged");
  expect(cost_usd).toBeGreaterThan(0);
});

test("/steer reaches a running Claude Code live", async () => {
  let steer = async () => {};
  const model = await startScriptedModel(
    byRole({
      plan: async ({ turn, everything }) => {
        if (turn === 0) await steer();
        if (turn < 50 && !everything.includes("Name it farewell"))
          return { tool: "Bash", input: { command: "sleep 0.2" } };
        return { answer: { outcome: "nothing_to_do", summary: "It is named farewell already." } };
      },
    }),
  );
  onTestFinished(() => model.stop());
  // For newer models the CLI sends guidance as a system message in mid-conversation, which the scripted model drops.
  const world = await createWorld({ env: model.env, settings: { agent: { kind: "claude", model: "claude-sonnet-4-5" } } });
  steer = async () => void (await world.comment("/steer Name it farewell"));
  await world.file("Greet people", { labels: ["hydraflow-plan"] });
  await world.run();

  expect(model.requests.at(-1)?.everything).toContain("Name it farewell");
  expect(await world.lastComment()).toContain("It is named farewell already.");
  expect((await world.json("explain", "1")).runs).toBe(1);
});
