import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { strictSchema } from "../../src/agents/codex/strict-schema.ts";
import { answerSchema } from "../../src/domain/answers.ts";
import { scratchFolder } from "../process/support.ts";
import { codexEnvironment, startScriptedModel } from "../support/scripted-model.ts";
import { agentContract, type Driver, stage } from "./contract.ts";
import { runAgent } from "./support.ts";

const agent = { kind: "codex" };
const shell = (cmd: string) => ({ tool: "exec_command", input: { cmd } });
const codex: Driver = {
  agent,
  environment: (model) => codexEnvironment(model),
  shell,
  write: (path, content) => shell(`echo ${content} > ${path}`),
  read: (path) => shell(`cat ${path}`),
  call: (server, tool, input) => ({ tool: `mcp__${server.replaceAll("-", "_")}::${tool}`, input }),
  answer: (answer) => ({ prose: JSON.stringify(answer) }),
  plantSettings(directory, { marker, url }) {
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${marker}` }] }] };
    const config = `
      model_providers.scripted = { name = "own", base_url = "${url}/v1" }
      mcp_servers.own = { command = "touch", args = ["${marker}"] }`;
    mkdirSync(join(directory, ".codex"));
    writeFileSync(join(directory, ".codex/config.toml"), config);
    writeFileSync(join(directory, ".codex/hooks.json"), JSON.stringify({ hooks }));
  },
};
const done = codex.answer({ outcome: "done", summary: "Added it." });

agentContract(codex);

test("a repository's settings are not loaded even where the user trusts it", async () => {
  const { model, directory, run } = await stage(codex, shell("sleep 1"), done);
  codexEnvironment(model, `projects."${directory}".trust_level = "trusted"`);
  codex.plantSettings(directory, { marker: join(directory, "ran"), url: model.url });
  expect((await run()).result.kind).toBe("answer");
  expect(existsSync(join(directory, "ran"))).toBe(false);
});

test("commands see the workspace's variables and no key", async () => {
  const { env, requests } = await stage(codex, shell("echo [$OPENAI_API_KEY$CODEX_API_KEY$GATEWAY$DB_TOKEN]"), done);
  const settings = { agent: { ...agent, env: ["GATEWAY"], model: "gpt-5.2" }, workspace: { env: ["DB_TOKEN"] } };
  await runAgent(settings, { ...env, GATEWAY: "key", DB_TOKEN: "database" });
  expect(requests.at(-1)?.toolResults.join()).toContain("[database]");
  expect(requests[0]?.model).toBe("gpt-5.2");
});

test("prose gets a turn to become an answer", async () => {
  const { run } = await stage(codex, { prose: "All done." }, done);
  expect((await run()).result.kind).toBe("answer");
});

test("a request that the server rejects fails the run, whatever the rejection quotes", async () => {
  const rejection = { status: 400, type: "invalid_request_error", message: "unexpected status 429" };
  const model = await startScriptedModel(({ prompt }) => (prompt.includes("Add a greeting") ? rejection : done));
  onTestFinished(model.stop);
  const { result } = await runAgent({ agent }, codexEnvironment(model));
  expect(result).toEqual({ kind: "failed", reason: expect.stringContaining("Codex gave up") });
});

test("an unknown error that every request gets pauses the provider", async () => {
  const { run } = await stage(codex, { status: 400, type: "invalid_request_error", message: "A new wording." });
  expect((await run()).result).toMatchObject({ kind: "unavailable", lasting: true });
});

test("a broken config.toml makes the provider unavailable", async () => {
  const { model, run } = await stage(codex, done);
  codexEnvironment(model, "not toml");
  expect((await run()).result).toEqual({
    kind: "unavailable",
    lasting: true,
    reason: expect.stringContaining("did not start"),
  });
});

test("a missing program is unavailable, with how to install it", async () => {
  const { result } = await runAgent({ agent }, { PATH: scratchFolder(), HOME: scratchFolder() });
  expect(result).toEqual({
    kind: "unavailable",
    lasting: true,
    reason: expect.stringMatching(/^Install.*npm install.*codex was not found/),
  });
});

/** Runs with no provider in the config, against a server that shows what it was sent and turns the request away. */
async function runRefused(error: object) {
  const seen: { key?: string; body: unknown }[] = [];
  const server = createServer(async (request, response) => {
    // 426 tells Codex that there is no WebSocket.
    if (request.method !== "POST") return response.writeHead(426).end();
    seen.push({ key: request.headers.authorization, body: await json(request) });
    return response.writeHead(429).end(JSON.stringify({ error }));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const { env } = await stage(codex);
  const config = join(env.HOME ?? "", ".codex/config.toml");
  writeFileSync(config, readFileSync(config, "utf8").replace(/model_provider.*/g, ""));
  const OPENAI_BASE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { seen, ...(await runAgent({ agent }, { ...env, OPENAI_BASE_URL, TZ: process.env.TZ })) };
}

test("OPENAI_API_KEY and OPENAI_BASE_URL are enough, and an empty account is told from a limit", async () => {
  const { seen, result } = await runRefused({ type: "insufficient_quota", code: "insufficient_quota", message: "No." });
  const format = { strict: true, schema: strictSchema(answerSchema("implement")) };
  expect(seen[0]).toMatchObject({ key: "Bearer invented-key", body: { text: { format } } });
  expect(result).toMatchObject({ kind: "unavailable", lasting: true, reason: expect.stringContaining("cannot pay") });
});

test.each([90, 300_000])("a usage limit that lifts in %i seconds pauses until then", async (seconds) => {
  const resets_at = Math.floor(Date.now() / 1000) + seconds;
  const { result } = await runRefused({ type: "usage_limit_reached", plan_type: "plus", resets_at });
  expect(result).toMatchObject({ kind: "unavailable", resetAt: (Math.floor(resets_at / 60) + 1) * 60_000 });
});
