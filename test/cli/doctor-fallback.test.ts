import { expect, test } from "vitest";
import type { Diagnosis } from "../../src/ports/forge-server.ts";
import { createWorld } from "../support/world.ts";

async function agentFindings(world: Awaited<ReturnType<typeof createWorld>>, ...flags: string[]) {
  const { findings }: { findings: Diagnosis[] } = JSON.parse((await world.cli("doctor", "--json", ...flags)).stdout);
  return findings.filter(({ subject }) => /agent|billing/.test(subject));
}

test("a fallback's program and billing are checked, also under a role, and it is called the fallback", async () => {
  const world = await createWorld();
  world.configure({
    agent: { ...world.agent, fallback: { kind: "claude", command: [process.execPath] } },
    roles: { review: { ...world.agent, fallback: { kind: "command", command: ["no-such-agent"] } } },
  });
  expect(await agentFindings(world)).toMatchObject([
    { level: "ok", subject: "agent" },
    { level: "ok", subject: "fallback agent" },
    { level: "warning", subject: "fallback billing" },
    { level: "problem", subject: "fallback agent", detail: "no-such-agent was not found." },
  ]);
});

test("--deep calls a fallback too, and each different agent once", async () => {
  const world = await createWorld();
  world.configure({
    agent: { ...world.agent, fallback: { kind: "command", command: ["false"] } },
    roles: { review: { ...world.agent, fallback: world.agent } },
  });
  expect((await agentFindings(world, "--deep")).slice(-3)).toMatchObject([
    { level: "ok", subject: "agent", detail: expect.stringContaining("answered") },
    { level: "problem", subject: "fallback agent", detail: expect.stringContaining("gave no answer") },
    { level: "ok", subject: "fallback agent", detail: expect.stringContaining("answered") },
  ]);
  expect(world.calls).toHaveLength(1);
});
