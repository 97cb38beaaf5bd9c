import { expect, test } from "vitest";
import { strictSchema } from "../../src/agents/codex/strict-schema.ts";
import { Turn } from "../../src/agents/codex/turn.ts";
import { answerSchema, roleSchema } from "../../src/domain/answers.ts";

function nodesOf(value: unknown): Record<string, unknown>[] {
  if (typeof value !== "object" || value === null) return [];
  return [{ ...value }, ...Object.values(value).flatMap(nodesOf)];
}

function turnAfter(...messages: string[]) {
  const turn = new Turn(() => 1000);
  for (const message of messages) turn.add({ type: "error", message });
  return turn;
}

test.each(roleSchema.options)("the schema of %s meets the rules of strict mode", (role) => {
  const nodes = nodesOf(strictSchema(answerSchema(role)));
  expect(nodes.filter((node) => "default" in node)).toEqual([]);
  for (const node of nodes.filter(({ type }) => type === "object")) {
    expect(node).toMatchObject({ required: Object.keys(node.properties ?? {}), additionalProperties: false });
  }
});

test("only an optional property may be null", () => {
  expect(strictSchema(answerSchema("implement")).properties).toMatchObject({
    summary: { type: "string" },
    title: { anyOf: [{ type: "string" }, { type: "null" }] },
  });
});

test("a warning and a passing failure leave the answer standing, with its cached tokens", () => {
  const turn = turnAfter("Model metadata not found.", "Reconnecting... 1/5 (unexpected status 502 Bad Gateway)");
  expect(turn.progress()).toBe("working");
  turn.add({ type: "item.completed", item: { type: "agent_message", text: '```json\n{"passed": true}\n```' } });
  turn.add({ type: "turn.completed", usage: { input_tokens: 10, cached_input_tokens: 4, output_tokens: 1 } });
  expect(turn.result()).toEqual({ kind: "answer", answer: { passed: true } });
  expect(turn.usage).toEqual({ inputTokens: 10, cachedInputTokens: 4, outputTokens: 1 });
});

test("a blocked WebSocket is left to fall back to HTTP", () => {
  const cause = "unexpected status 403 Forbidden, url: wss://gateway.example.com/v1/responses";
  expect(turnAfter(...[1, 2, 3, 4, 5].map((n) => `Reconnecting... ${n}/5 (${cause})`)).progress()).toBe("working");
});

test("a long wait for a rate limit is handed back as a reset time", () => {
  const turn = turnAfter("Reconnecting... 1/5 (rate limit exceeded: Please try again in 50s.)");
  expect(turn.progress()).toBe("stuck");
  expect(turn.result()).toMatchObject({ kind: "unavailable", resetAt: 51_000 });
});
