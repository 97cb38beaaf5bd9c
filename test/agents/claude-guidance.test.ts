import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import type { AgentRequest } from "../../src/ports/agent.ts";
import { scratchFolder } from "../process/support.ts";
import { type ModelRequest, type Reply, startScriptedModel, TOKENS_PER_REPLY } from "../support/scripted-model.ts";
import { runAgent } from "./support.ts";

const GUIDANCE = "Greet in French.";
/** Sonnet's list price for `TOKENS_PER_REPLY`. */
const COST_PER_REPLY = 0.0045;
const answer = (summary: string) => ({ answer: { outcome: "done", summary } });
const bash = (command: string) => ({ tool: "Bash", input: { command } });
const heed = ({ everything }: ModelRequest) => answer(everything.includes(GUIDANCE) ? "guided" : "unguided");

/** Sends guidance while the model holds the first request, which it then answers with `first`. */
async function runGuided(
  first: Reply,
  later: (request: ModelRequest) => Reply | Promise<Reply>,
  options: { guidance?: string[]; settings?: object; request?: Partial<AgentRequest> } = {},
) {
  let send = (_text: string) => false;
  const model = await startScriptedModel(async (request) => {
    if (model.requests.length > 1) return later(request);
    for (const text of options.guidance ?? [GUIDANCE]) send(text);
    await delay(300);
    return first;
  });
  onTestFinished(model.stop);
  const run = await runAgent({ agent: { model: "claude-sonnet-4-5" }, ...options.settings }, model.env, {
    onSteerable: (given) => {
      send = given;
    },
    ...options.request,
  });
  return { ...run, requests: model.requests, send };
}

test("guidance in mid-run reaches the next request", async () => {
  const run = await runGuided(bash("true"), heed);
  expect(run.result).toMatchObject(answer("guided"));
  expect(run.requests).toHaveLength(2);
});

test("guidance during the last request replaces the answer, and each turn is paid for once", async () => {
  const run = await runGuided(answer("unguided"), heed, { guidance: ["Be brief.", GUIDANCE] });
  expect(run.result).toMatchObject(answer("guided"));
  expect(run.usage).toEqual({
    costUsd: expect.closeTo(2 * COST_PER_REPLY, 6),
    inputTokens: 2 * TOKENS_PER_REPLY.input_tokens,
    cachedInputTokens: 0,
    outputTokens: 2 * TOKENS_PER_REPLY.output_tokens,
  });
});

test.each([
  [{ prose: "Noted." }, "failed"],
  [{ status: 401, type: "authentication_error", message: "invalid x-api-key" }, "unavailable"],
])("an answer from before the guidance does not count when the next turn gets %j", async (reply, kind) => {
  const run = await runGuided(answer("unguided"), () => reply);
  expect(run.result.kind).toBe(kind);
  expect(run.usage.costUsd).toBeGreaterThanOrEqual(COST_PER_REPLY);
});

test("a stop during the guided turn drops the earlier answer and keeps its cost", async () => {
  const controller = new AbortController();
  const stop = () => new Promise<Reply>(() => controller.abort());
  const run = await runGuided(answer("unguided"), stop, { request: { signal: controller.signal } });
  expect(run.result).toEqual({ kind: "stopped" });
  expect(run.usage.costUsd).toBeCloseTo(COST_PER_REPLY, 6);
});

test("the budget covers all of a run's turns together", async () => {
  const request = { budgetUsd: 1.5 * COST_PER_REPLY };
  const run = await runGuided(answer("unguided"), () => bash("true"), { request });
  expect(run.result).toEqual({ kind: "stopped" });
  expect(run.requests).toHaveLength(2);
});

test("a run that times out says so and has a cost, and its queued guidance starts no turn", async () => {
  const run = await runGuided(bash("sleep 100"), heed, { settings: { agent_timeout: 5 } });
  expect(run.result).toEqual({ kind: "failed", reason: expect.stringContaining("agent_timeout") });
  expect(run.usage.costUsd).toBeCloseTo(COST_PER_REPLY, 6);
  expect(run.requests).toHaveLength(1);
});

test("guidance after the end is refused", async () => {
  const run = await runGuided(answer("unguided"), heed, { guidance: [] });
  expect(run.result).toMatchObject(answer("unguided"));
  expect(run.send(GUIDANCE)).toBe(false);
});

test("a program that answers and exits without taking up the guidance is stopped", async () => {
  const result = { type: "result", subtype: "success", is_error: false, structured_output: {} };
  const command = [process.execPath, "-e", `console.log('${JSON.stringify(result)}')`, "--"];
  const run = await runAgent({ agent: { command } }, {}, { onSteerable: (send) => send(GUIDANCE) });
  expect(run.result).toEqual({ kind: "stopped" });
});

test.each([
  ["in mid-run", bash("true")],
  ["during the last request", answer("unguided")],
])("a slash command or a file mention stays text, in the prompt and in guidance %s", async (_when, first) => {
  const directory = scratchFolder();
  writeFileSync(join(directory, "a.txt"), "needle-7391");
  const [prompt, guidance] = ["/cost of @a.txt", `/clear @a.txt ${GUIDANCE}`];
  const run = await runGuided(first, heed, { guidance: [guidance], request: { directory, prompt } });
  const seen = run.requests.at(-1)?.everything;
  expect(run.result).toMatchObject(answer("guided"));
  expect(seen).toContain(prompt);
  expect(seen).toContain(guidance);
  expect(seen).not.toContain("needle-7391");
});
