import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { finalJson } from "../../src/agents/acp/answer.ts";
import { Updates } from "../../src/agents/acp/updates.ts";
import type { AgentRequest } from "../../src/ports/agent.ts";
import { scratchFolder } from "../process/support.ts";
import { png } from "../support/images.ts";
import { attach, MCP_SECRETS, mcpServers, runAgent } from "./support.ts";

const STAND_IN = fileURLToPath(new URL("acp-stand-in.mjs", import.meta.url));

const standIn = (script: object) => ({ kind: "acp", command: [process.execPath, STAND_IN, JSON.stringify(script)] });
const play = (script: object, request: Partial<AgentRequest> = {}) => runAgent({ agent: standIn(script) }, {}, request);
const cost = (amount: number) => ({
  sessionUpdate: "usage_update",
  used: 1,
  size: 9,
  cost: { amount, currency: "USD" },
});

test("the object that ends a message is the answer, whatever stands before it", () => {
  const answers = fc.dictionary(fc.string(), fc.jsonValue()).map((answer) => JSON.stringify(answer, null, 1));
  const property = fc.property(fc.string(), answers, fc.boolean(), (prose, json, fenced) => {
    const message = `${prose}\n{"example": 1}\n${fenced ? `\`\`\`json\n${json}\n\`\`\`` : json}\n`;
    expect(finalJson(message)).toEqual(JSON.parse(json));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  'It would look like this:\n```json\n{"outcome": "done"}\n```\nBut I could not finish.',
  'I cannot say {"outcome": "done"}',
  '{"outcome": "done"}\n{"outcome": "blocked",',
  '{"cut": "short", "inner": {"outcome": "done"}',
])("an example is no answer: %j", (message) => {
  expect(finalJson(message)).toBeUndefined();
});

test("of an endless message only the end is kept, and the transcript is cut between lines", () => {
  const written: string[] = [];
  const updates = new Updates(({ text }) => written.push(text));
  const say = (text: string) => updates.add({ sessionUpdate: "agent_message_chunk", content: { text } });
  for (let count = 0; count < 5000; count++) for (const text of ["a".repeat(999), "z\n"]) say(text);
  say('{"a":1}');

  expect(written.length).toBeGreaterThan(1000);
  expect(written.every((text) => text.endsWith("z"))).toBe(true);
  const message = updates.endMessage();
  expect(message.length).toBeLessThan(2_200_000);
  expect(finalJson(message)).toEqual({ a: 1 });
});

test("chunks are joined, and cost and cached tokens are reported", async () => {
  const usage = { inputTokens: 10, cachedReadTokens: 90, outputTokens: 5, totalTokens: 105 };
  expect(await play({ updates: [cost(0.1), cost(0.25)], chunks: ["Do", 'ne.\n{"a"', ":1}"], usage })).toEqual({
    result: { kind: "answer", answer: { a: 1 } },
    usage: { costUsd: 0.25, inputTokens: 100, cachedInputTokens: 90, outputTokens: 5 },
    transcript: [{ kind: "text", text: 'Done.\n{"a":1}' }],
  });
});

test.each([
  [true, ["allow_once", "allow_once", "allow_once", "allow_once"]],
  [false, ["allow_once", "allow_once", "reject_once", "reject_once"]],
])("with writable %s, permissions are %j, and no files or terminal are offered", async (writable, permissions) => {
  const { result, usage } = await play({ asks: ["read", "search", "edit", "execute"] }, { writable });
  const capabilities = { fs: { readTextFile: false, writeTextFile: false }, terminal: false };
  expect(result).toMatchObject({ answer: { permissions, capabilities } });
  expect(usage).toEqual({});
});

test("a read-only role may call an MCP server's tools, but no other tool and no command that is named like one", async () => {
  const asks = ["other mcp__wiki__look_up", "other wiki_erase", "execute wiki look_up"];
  const settings = { agent: standIn({ asks }), mcp_servers: { wiki: (await mcpServers())["team-wiki"] } };
  const { result, transcript } = await runAgent(settings, MCP_SECRETS, { writable: false });
  expect(result).toMatchObject({ answer: { permissions: ["allow_once", "reject_once", "reject_once"] } });
  expect(transcript).toContainEqual({ kind: "note", text: "The agent did not load the MCP server wiki." });
});

test.each([
  ["does not say that it takes them", {}, "The agent takes no images"],
  ["has a model that refuses them", { image: true, textOnly: true }, "Starting again, with the images given only as"],
])("images stay files for an agent that %s", async (_, script, note) => {
  const { result, transcript } = await play(script, { attachments: attach({ "a.png": png(2, 2) }) });
  expect(result).toMatchObject({ answer: { blocks: ["text"] } });
  expect(transcript).toContainEqual({ kind: "note", text: expect.stringContaining(note) });
});

test.each([".gemini", ".env"])(
  "Gemini CLI is not told to trust a workspace with %s for an MCP server",
  async (name) => {
    const directory = scratchFolder();
    mkdirSync(join(directory, name));
    const agent = { kind: "acp", command: [join(directory, "gemini"), "--acp"] };
    const mcp_servers = { wiki: (await mcpServers())["team-wiki"] };
    const { result } = await runAgent({ agent, mcp_servers }, MCP_SECRETS, { directory });
    expect(result).toEqual({ kind: "unavailable", lasting: true, reason: expect.stringContaining(`Remove ${name} `) });
  },
);

test("an unknown program gets only the variables that are listed", async () => {
  const settings = { agent: { ...standIn({}), env: ["MINE"] }, workspace: { env: ["OURS"] } };
  const { result } = await runAgent(settings, { MINE: "1", OURS: "1", GEMINI_API_KEY: "1" });
  expect(result).toMatchObject({ answer: { env: expect.arrayContaining(["MINE", "OURS"]) } });
  expect(JSON.stringify(result)).not.toContain("GEMINI_API_KEY");
});

test("the model is set where the agent offers a choice, and is an error where it does not", async () => {
  const configOptions = [{ id: "llm", name: "LLM", category: "model", type: "select", currentValue: "a", options: [] }];
  const run = async (script: object) => (await runAgent({ agent: { ...standIn(script), model: "big" } }, {})).result;
  expect(await run({ configOptions })).toMatchObject({ answer: { config: { llm: "big" } } });
  expect(await run({})).toEqual({
    kind: "unavailable",
    lasting: true,
    reason: expect.stringMatching(/^Remove `model`/),
  });
});

test.each([
  [{ error: { code: 503, message: "Overloaded" } }, "unavailable", "failing"],
  [{ error: { code: -32603, message: "Rate limit exceeded" } }, "unavailable", "limit was reached"],
  [{ error: { code: -32603, message: "The prompt is too long" } }, "failed", "too long"],
  [{ stopReason: "refusal" }, "failed", "refusal"],
  [{ exit: 3 }, "failed", "status 3"],
])("%j is %s", async (script, kind, words) => {
  expect((await play(script)).result).toEqual({ kind, reason: expect.stringContaining(words) });
});

test.each([
  [-32000, "Log in", /^Check the agent's API key or log in.*not signed in/],
  [400, "API key not valid.", /^Check the agent's API key.*key was refused/],
  [-32603, "A new wording.", /^Check the agent's account.*new wording/],
  [402, "Pay", /^Check the credit and billing/],
  [404, "No such model", /^Check `model`/],
])("error %i (%s) lasts, and its reason starts with the step that ends it", async (code, message, reason) => {
  const { result } = await play({ error: { code, message } });
  expect(result).toEqual({ kind: "unavailable", lasting: true, reason: expect.stringMatching(reason) });
});

test("a run that has spent its budget is stopped at its next tool call, but may still answer", async () => {
  const updates = [cost(2)];
  const { result, usage } = await play({ updates, asks: ["edit"], hang: true }, { budgetUsd: 1 });
  expect([result, usage]).toEqual([{ kind: "stopped" }, { costUsd: 2 }]);
  expect((await play({ updates }, { budgetUsd: 1 })).result.kind).toBe("answer");
});

test("a program that is not installed is unavailable", async () => {
  const { result } = await runAgent({ agent: { kind: "acp", command: [join(scratchFolder(), "absent")] } }, {});
  expect(result).toEqual({ kind: "unavailable", lasting: true, reason: expect.stringContaining("was not found") });
});

test("opencode is not started in a repository that could hand it plugins", async () => {
  const directory = scratchFolder();
  mkdirSync(join(directory, ".opencode"));
  const agent = { kind: "acp", command: [join(directory, "opencode"), "acp"] };
  const { result } = await runAgent({ agent }, {}, { directory });
  expect(result).toEqual({ kind: "failed", reason: expect.stringContaining(".opencode") });
});
