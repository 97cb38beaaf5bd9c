import { expect, onTestFinished, test } from "vitest";
import { resultOfCode } from "../../src/agents/acp/errors.ts";
import { Outcome } from "../../src/agents/claude/outcome.ts";
import { Turn } from "../../src/agents/codex/turn.ts";
import { gaveUp, lasting } from "../../src/agents/outage.ts";
import { withProbe } from "../../src/agents/probe.ts";
import type { RunResult } from "../../src/domain/journal/values.ts";
import { type Script, startScriptedModel, TOKENS_PER_REPLY } from "../support/scripted-model.ts";
import { runAgent } from "./support.ts";

const effectOf = (result?: RunResult) =>
  result?.kind === "unavailable" ? (result.lasting ? "lasts" : "passes") : result?.kind;
const refusal = (message: string) => ({ status: 400, type: "invalid_request_error", message });

function claudeResult(error: string | undefined, cloud?: string, text = "account_on_hold") {
  const outcome = new Outcome(Date.now, cloud);
  outcome.add({ type: "assistant", error, message: { id: "1", content: [{ type: "text", text }] } });
  outcome.add({ type: "result", subtype: "success", is_error: error !== undefined, result: text, errors: [] });
  return outcome.result();
}

async function runClaude(script: Script) {
  const model = await startScriptedModel(script);
  onTestFinished(model.stop);
  return runAgent({}, model.env);
}

test.each([
  ["cloud_credential_error", "lasts"],
  ["oauth_org_not_allowed", "lasts"],
  ["account_on_hold", "lasts"],
  ["verification_required", "lasts"],
  ["max_output_tokens", "failed"],
  [undefined, "failed"],
])("Claude Code's error %s: %s", (error, effect) => {
  expect(effectOf(claudeResult(error))).toBe(effect);
});

test("credentials that a cloud refuses are not taken for Anthropic's key", () => {
  const reason = expect.stringMatching(/^Check the credentials and permissions for Amazon Bedrock/);
  expect(claudeResult("authentication_failed", "Amazon Bedrock")).toMatchObject({ lasting: true, reason });
});

test("a key helper that fails is named, with the step to take", () => {
  const reason = expect.stringMatching(/^List the files that apiKeyHelper reads/);
  const result = claudeResult("invalid_request", undefined, "Your apiKeyHelper script is failing");
  expect(result).toMatchObject({ lasting: true, reason });
});

const NOT_IN_PLAN = "The 'gpt-9' model is not supported when using Codex with a ChatGPT account.";

test.each([
  ["You hit your spend cap set in your workspace. Increase your spend cap to continue.", "lasts"],
  [NOT_IN_PLAN, "lasts"],
  [JSON.stringify({ detail: NOT_IN_PLAN }), "lasts"],
  [JSON.stringify({ type: "error", status: 400, error: { message: NOT_IN_PLAN } }), "lasts"],
  [JSON.stringify({ detail: "The 'gpt-9' model requires a newer version of Codex." }), "lasts"],
  ["Policy-restricted capacity is unavailable. Please try again later.", "passes"],
  [JSON.stringify({ error: { message: `Invalid value: ${NOT_IN_PLAN}` } }), "failed"],
  ["stream disconnected before completion: Incomplete response returned, reason: content_filter", "failed"],
])("Codex's error %s: %s", (message, effect) => {
  const turn = new Turn(Date.now);
  turn.add({ type: "turn.failed", error: { message } });
  expect(effectOf(turn.result())).toBe(effect);
});

test.each([
  [400, "This organization has been disabled.", "lasts"],
  [400, "User location is not supported for the API use.", "lasts"],
  [-32603, "Your project has exceeded its monthly spending cap.", "lasts"],
  [-32603, "OAuth token has expired", "lasts"],
  [500, "The input token count exceeds the maximum allowed", "failed"],
  [-32603, "The prompt is too long for your quota", "failed"],
  [400, "Bad tool call. Please verify your input.", "failed"],
  [429, "Quota exceeded for input token count a minute", "passes"],
])("an ACP agent's error %i (%s): %s", (code, message, effect) => {
  expect(effectOf(resultOfCode(code, message))).toBe(effect);
});

test("an unknown error that any request gets pauses the provider", async () => {
  const { result } = await runClaude(() => refusal("A wording from next year."));
  expect(result).toEqual({ kind: "unavailable", lasting: true, reason: expect.stringMatching(/^Check.*next year/) });
});

test("an unknown error that only this issue gets fails its run, and the test request is counted", async () => {
  const { result, usage } = await runClaude(({ everything }) =>
    everything.includes("Add a greeting") ? refusal("Your account is on hold.") : { answer: { ok: true } },
  );
  expect(result).toEqual({ kind: "failed", reason: expect.stringContaining("on hold") });
  expect(usage.inputTokens).toBe(TOKENS_PER_REPLY.input_tokens);
});

/** A run that costs a dollar and ends as `first`. Gives its effect, and the budget of each test request. */
async function probed(first: RunResult, second: RunResult, budgetUsd?: number) {
  const budgets: unknown[] = [];
  const { result } = await withProbe(async (request) => {
    if (request.prompt === "Greet.") return { result: first, usage: { costUsd: 1 } };
    budgets.push(request.budgetUsd);
    return { result: second, usage: {} };
  })({
    ...{ role: "implement", issue: { number: 7, title: "Greet" }, prompt: "Greet.", schema: {}, budgetUsd },
    ...{ writable: true, directory: "", images: [], servers: [] },
    signal: new AbortController().signal,
    onTranscript: () => {},
  });
  return [effectOf(result), ...budgets];
}

const UNKNOWN = gaveUp("Claude Code", "A wording from next year.");

test("a wrapper that cannot start in the test request's empty folder does not pause the provider", async () => {
  expect(await probed(UNKNOWN, lasting("Install it.", "./claude.sh was not found."))).toEqual(["failed", 0.5]);
});

test("the test request gets only what the run left of its budget", async () => {
  expect(await probed(UNKNOWN, UNKNOWN, 1.25)).toEqual(["lasts", 0.25]);
  expect(await probed(UNKNOWN, UNKNOWN, 1)).toEqual(["failed"]);
});

test("an error that the request or the model caused is not looked into", async () => {
  const outcome = new Outcome(Date.now);
  outcome.add({ type: "result", subtype: "error_max_structured_output_retries", is_error: true, errors: [] });
  expect(await probed(outcome.result() ?? UNKNOWN, UNKNOWN)).toEqual(["failed"]);
  expect(await probed(gaveUp("Claude Code", "Prompt is too long"), UNKNOWN)).toEqual(["failed"]);
});
