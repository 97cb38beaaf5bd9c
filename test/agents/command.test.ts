import { expect, test } from "vitest";
import { createAgent } from "../../src/agents/index.ts";
import { settingsSchema } from "../../src/domain/settings.ts";
import type { AgentRequest } from "../../src/ports/agent.ts";
import { NO_SANDBOX } from "../../src/sandbox/sandbox.ts";
import { runAgent } from "./support.ts";

const env = { PATH: process.env.PATH };
const ANSWER = `echo '{"answer": {"ok": true}, "cost_usd": 0.02}'`;
const answered = { kind: "answer", answer: { ok: true } };

function runShell(script: string, settings = {}, request: Partial<AgentRequest> = {}) {
  return runAgent({ agent: { kind: "command", command: ["sh", "-c", script] }, ...settings }, env, request);
}

test("the request arrives whole on standard input", async () => {
  const request = { prompt: "\uFEFFa\r\n\0 🎉 $(x)".repeat(20_000), schema: { type: "object" }, writable: false };
  const { result } = await runShell(`printf '{"answer": %s}' "$(cat)"`, {}, request);
  const usual = { protocol: 1, role: "implement", issue: { number: 7, title: "Greet" }, may_run: false };
  expect(result).toEqual({ kind: "answer", answer: { ...usual, attachments: [], mcp_servers: [], ...request } });
});

test("the program is told the name and path of each attachment", async () => {
  const attachments = [{ name: "my crash.log", path: "/files/1/my_crash.log" }];
  const { result } = await runShell(`printf '{"answer": %s}' "$(cat)"`, {}, { attachments });
  expect(result).toMatchObject({ answer: { attachments } });
});

test("the last line is the answer and earlier lines are the transcript", async () => {
  const run = await runShell(`echo thinking; echo careful >&2; ${ANSWER}; echo`);
  expect(run).toMatchObject({ result: answered, usage: { costUsd: 0.02 } });
  expect(run.transcript).toContainEqual({ kind: "text", text: "thinking" });
  expect(run.transcript).toContainEqual({ kind: "note", text: "careful" });
});

test("the program is told its budget, and may report tokens", async () => {
  const script = `printf '{"answer": %s, "input_tokens": 12, "output_tokens": 3}' "$(cat)"`;
  const run = await runShell(script, {}, { budgetUsd: 1.5 });
  expect(run.result).toMatchObject({ answer: { budget_usd: 1.5 } });
  expect(run.usage).toEqual({ inputTokens: 12, outputTokens: 3 });
});

test.each([
  ["github", { GH_TOKEN: "ours", GITHUB_TOKEN: "spare", COPY: "ours" }, "spare"],
  ["github", { HYDRAFLOW_TOKEN: "ours", GH_TOKEN: "spare", GITHUB_TOKEN: "ours" }, "spare"],
  ["gitea", { GITEA_TOKEN: "ours", GH_TOKEN: "spare" }, "spare"],
  ["local", { HYDRAFLOW_TOKEN: "ours", GH_TOKEN: "spare" }, "spare"],
])("the token in use on %s is withheld even when it is listed: %j", async (kind, tokens, answer) => {
  const names = Object.keys(tokens);
  const command = ["sh", "-c", `printf '{"answer": "%s"}' "$${names.join("$")}"`];
  const forge = kind === "local" ? { kind } : { kind, repo: "acme/shop", api_url: "http://127.0.0.1/api" };
  const run = await runAgent({ forge, agent: { kind: "command", command, env: names } }, { ...env, ...tokens });
  expect(run.result).toEqual({ kind: "answer", answer });
});

test("only the listed variables reach the program", async () => {
  const agent = { kind: "command", command: ["sh", "-c", `printf '{"answer": "%s"}' "$A$B$C$ANTHROPIC_API_KEY"`] };
  const source = { ...env, A: "a", B: "b", C: "c", ANTHROPIC_API_KEY: "k" };
  const run = await runAgent({ agent: { ...agent, env: ["A"] }, workspace: { env: ["B"] } }, source);
  expect(run.result).toEqual({ kind: "answer", answer: "ab" });
});

test.each([
  ["prose", "echo done", "failed", "last line"],
  ["prose after an answer", `${ANSWER}; echo more`, "failed", "last line"],
  ["broken JSON", `echo '{"answer": '`, "failed", "last line"],
  ["a crash", "echo broke >&2; exit 3", "failed", "broke"],
  ["status 75", "echo no credit >&2; exit 75", "unavailable", "no credit"],
])("%s is no answer", async (_, script, kind, reason) => {
  expect((await runShell(script)).result).toEqual({ kind, reason: expect.stringContaining(reason) });
});

test("a failing status voids the answer and keeps the cost", async () => {
  expect(await runShell(`${ANSWER}; exit 1`)).toMatchObject({ result: { kind: "failed" }, usage: { costUsd: 0.02 } });
});

test("a negative cost is unknown", async () => {
  const run = await runShell(`echo '{"answer": {"ok": true}, "cost_usd": -5}'`);
  expect(run.result).toEqual(answered);
  expect(run.usage.costUsd).toBeUndefined();
});

test("a program that answers and never exits is ended, and its answer stands", async () => {
  expect((await runShell(`trap 'echo bye' TERM; ${ANSWER}; sleep 1000`)).result).toEqual(answered);
});

test("a silent program fails and the reason names the setting", async () => {
  const run = await runShell("sleep 1000", { agent_idle_timeout: 0.1 });
  expect(run.result).toEqual({ kind: "failed", reason: expect.stringContaining("agent_idle_timeout") });
});

test.each([
  ["before", "echo working", { kind: "stopped" }],
  ["after", ANSWER, answered],
])("an abort %s the answer keeps what had arrived", async (_, script, result) => {
  const controller = new AbortController();
  const request = { signal: controller.signal, onTranscript: () => controller.abort() };
  expect((await runShell(`${script}; exec sleep 1000`, {}, request)).result).toEqual(result);
});

test("a transcript that cannot be recorded fails the run", async () => {
  const onTranscript = () => {
    throw new Error("disk full");
  };
  const run = await runShell("echo working; sleep 1000", {}, { onTranscript });
  expect(run.result).toEqual({ kind: "failed", reason: expect.stringContaining("disk full") });
});

test("a missing program is unavailable", async () => {
  const run = await runAgent({ agent: { kind: "command", command: ["./missing"] } }, env);
  expect(run.result).toEqual({
    kind: "unavailable",
    lasting: true,
    reason: expect.stringMatching(/^Check `command`.*missing was not found/),
  });
});

test("different commands are different providers", async () => {
  const context = { root: "/", settings: settingsSchema.parse({}), env, sandbox: NO_SANDBOX };
  const provider = async (...command: string[]) =>
    (await createAgent({ kind: "command", command, env: [] }, context)).provider;
  expect(await provider("node", "a.js")).toBe(await provider("node", "a.js"));
  expect(await provider("node", "a.js")).not.toBe(await provider("node", "b.js"));
});
