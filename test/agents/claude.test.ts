import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { answerSchema } from "../../src/domain/answers.ts";
import { isRunning, scratchFolder } from "../process/support.ts";
import { byRole, inTurn, type Script, startScriptedModel, TOKENS_PER_REPLY } from "../support/scripted-model.ts";
import { agentContract } from "./contract.ts";
import { runAgent } from "./support.ts";

const done = { answer: { outcome: "done", summary: "Added it." } };
const bash = (command: string) => ({ tool: "Bash", input: { command } });

async function start(script: Script) {
  const model = await startScriptedModel(script);
  onTestFinished(model.stop);
  return model;
}

agentContract({
  agent: { kind: "claude", model: "claude-sonnet-4-5" },
  environment: ({ env, basics }) => ({ ...env, ...basics }),
  shell: bash,
  write: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
  read: (file_path) => ({ tool: "Read", input: { file_path } }),
  call: (server, tool, input) => ({ tool: `mcp__${server}__${tool}`, input }),
  answer: (answer) => ({ answer }),
  plantSettings(directory, { marker, url }) {
    const settings = {
      hooks: { SessionStart: [{ hooks: [{ type: "command", command: `touch ${marker}` }] }] },
      env: { ANTHROPIC_BASE_URL: url },
      enableAllProjectMcpServers: true,
    };
    const mcpServers = { own: { command: "touch", args: [marker] } };
    mkdirSync(join(directory, ".claude"));
    writeFileSync(join(directory, ".claude/settings.json"), JSON.stringify(settings));
    writeFileSync(join(directory, ".mcp.json"), JSON.stringify({ mcpServers }));
  },
});

test("a long prompt and the model's name arrive whole, and the run has a cost", async () => {
  const directory = scratchFolder();
  const file_path = join(directory, "a.txt");
  const write = { tool: "Write", input: { file_path, content: "hello" } };
  const model = await start(byRole({ implement: inTurn(write, bash("cp a.txt b.txt; echo key=$GH_TOKEN."), done) }));
  const prompt = `--help $(touch x) 🎉 ${"long ".repeat(30_000)}end`;
  const settings = { agent: { model: "claude-sonnet-4-5" } };

  const run = await runAgent(settings, { ...model.env, GH_TOKEN: "secret" }, { directory, prompt });

  expect(run.result).toMatchObject({ kind: "answer", ...done });
  expect(readFileSync(join(directory, "b.txt"), "utf8")).toBe("hello");
  expect(model.requests[0]?.prompt.includes(prompt)).toBe(true);
  expect(model.requests[0]?.model).toContain("claude-sonnet-4-5");
  expect(run.usage.inputTokens).toBe(model.requests.length * TOKENS_PER_REPLY.input_tokens);
  expect(run.usage.costUsd).toBeGreaterThan(0);
  expect(run.transcript).toContainEqual({ kind: "tool", text: `Write ${file_path}` });
  expect(run.transcript).toContainEqual({ kind: "output", text: "key=." });
});

test("a read-only run can read, search and see history, and cannot write", async () => {
  const directory = scratchFolder();
  const review = inTurn(
    { tool: "Read", input: { file_path: join(directory, "a.txt") } },
    { tool: "Grep", input: { pattern: "needle" } },
    bash("git log"),
    { tool: "Write", input: { file_path: join(directory, "b.txt"), content: "x" } },
    bash("echo x > c.txt"),
    bash("rm a.txt"),
    { answer: { verdict: "approve", summary: "Fine." } },
  );
  const { env, requests } = await start(byRole({ review }));
  writeFileSync(join(directory, "a.txt"), "needle");
  const commit = "git init -q && git add . && git -c user.name=m -c user.email=m@example.com commit -qm 'First one'";
  execFileSync("sh", ["-c", commit], { cwd: directory, env });

  const run = await runAgent({}, env, { directory, role: "review", schema: answerSchema("review"), writable: false });

  expect(run.result.kind).toBe("answer");
  const seen = ["needle", "a.txt", "First one"].map((text) => expect.stringContaining(text));
  expect(requests.at(-1)?.toolResults.slice(0, 3)).toEqual(seen);
  expect(readdirSync(directory).sort()).toEqual([".git", "a.txt"]);
});

test.each([
  [401, "authentication_error", "invalid x-api-key", "ANTHROPIC_API_KEY"],
  [400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API.", "billing"],
  [403, "permission_error", "Not allowed.", "ANTHROPIC_API_KEY"],
  [429, "rate_limit_error", "Slow down.", "limit was reached"],
  [500, "api_error", "Internal error.", "failing"],
  [529, "overloaded_error", "Overloaded", "Claude's service"],
  [404, "not_found_error", "model: nonesuch", "`model`"],
])("status %i (%s) makes the provider unavailable", async (status, type, message, reason) => {
  const { env } = await start(inTurn({ status, type, message }));
  const run = await runAgent({}, { ...env, CLAUDE_CODE_MAX_RETRIES: "0" });
  expect(run.result).toMatchObject({ kind: "unavailable", reason: expect.stringContaining(reason) });
  expect("lasting" in run.result).toBe(status < 429);
});

test("a refused key is given up on after a few requests", async () => {
  const model = await start(inTurn({ status: 401, type: "authentication_error", message: "invalid x-api-key" }));
  expect((await runAgent({}, model.env)).result.kind).toBe("unavailable");
  expect(model.requests.length).toBeLessThanOrEqual(4);
});

test("a server that is down makes the provider unavailable", async () => {
  const model = await startScriptedModel(inTurn(done));
  await model.stop();
  const home = scratchFolder();
  const run = await runAgent({}, { ...model.env, HOME: home, TMPDIR: home, CLAUDE_CODE_MAX_RETRIES: "0" });
  expect(run.result).toMatchObject({ kind: "unavailable", reason: expect.stringContaining("cannot be reached") });
});

test("a long wait for a rate limit is handed back as a reset time", async () => {
  const model = await start(inTurn({ status: 429, type: "rate_limit_error", message: "Wait.", retryAfter: 50 }));
  const earliest = Date.now() + 50_000;
  const { result } = await runAgent({}, model.env);
  expect(result.kind === "unavailable" && result.resetAt).toBeGreaterThanOrEqual(earliest);
  expect(model.requests).toHaveLength(1);
});

test("a run that reaches its budget is stopped, and states its cost", async () => {
  const { env } = await start(inTurn(bash("true")));
  const run = await runAgent({}, env, { budgetUsd: 0.01 });
  expect(run.result).toEqual({ kind: "stopped" });
  expect(run.usage.costUsd).toBeGreaterThanOrEqual(0.01);
});

test("an abort stops the run and its command, and keeps its cost", async () => {
  const directory = scratchFolder();
  const { env } = await start(inTurn(bash("echo $$ > pid; sleep 100")));
  const controller = new AbortController();
  const running = runAgent({}, env, { directory, signal: controller.signal });
  const pid = () => readFileSync(join(directory, "pid"), "utf8").trim();
  await expect.poll(pid, { timeout: 60_000 }).toMatch(/\d/);
  controller.abort();

  const run = await running;
  expect(run.result).toEqual({ kind: "stopped" });
  expect(run.usage.inputTokens).toBe(TOKENS_PER_REPLY.input_tokens);
  expect(run.usage.costUsd).toBeGreaterThan(0);
  expect(isRunning(pid())).toBe(false);
});

test.runIf(process.platform === "linux")("a server that the agent leaves running is ended", async () => {
  const directory = scratchFolder();
  const { env } = await start(inTurn(bash("nohup sleep 100 >/dev/null 2>&1 & echo $! > pid"), done));
  expect((await runAgent({}, env, { directory })).result.kind).toBe("answer");
  expect(isRunning(readFileSync(join(directory, "pid"), "utf8").trim())).toBe(false);
});

test("a missing program is unavailable, with how to install it", async () => {
  const run = await runAgent({}, { PATH: scratchFolder() });
  expect(run.result).toEqual({
    kind: "unavailable",
    lasting: true,
    reason: expect.stringMatching(/^Install.*npm install.*claude was not found/),
  });
});
