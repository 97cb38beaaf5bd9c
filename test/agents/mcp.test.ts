import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { settingsSchema } from "../../src/domain/settings.ts";
import { isRunning, scratchFolder } from "../process/support.ts";
import { serveOverHttp } from "../support/mcp-server.mjs";
import { MCP_SECRETS, mcpServers, runAgent } from "./support.ts";

const AGENT = fileURLToPath(new URL("mcp-agent.mjs", import.meta.url));
const calling = (...calls: string[]) => ({ kind: "command", command: [process.execPath, AGENT, ...calls] });
const env = { PATH: process.env.PATH, ...MCP_SECRETS };

test("a server alone gets its secret, runs outside the workspace, fails one call at a time, and ends with the run", async () => {
  const wiki = await serveOverHttp("x-pass", MCP_SECRETS.WIKI_PASS);
  onTestFinished(wiki.stop);
  const mcp_servers = {
    glossary: (await mcpServers()).glossary,
    wiki: { url: wiki.url, headers: { "X-Pass": "WIKI_PASS" }, roles: ["implement"] },
    other: { command: ["false"], roles: ["review"] },
  };
  const agent = calling("glossary.describe", "glossary.flood", "glossary.look_up", "glossary.crash", "wiki.look_up");
  const directory = scratchFolder();
  const settings = { agent: { ...agent, env: ["WIKI_PASS"] }, workspace: { env: ["GLOSSARY_PASS"] }, mcp_servers };

  const run = await runAgent(settings, { ...env, ANTHROPIC_API_KEY: "invented-key" }, { directory });

  const answer = run.result.answer;
  const [description, ...results] = answer.results;
  expect(results).toEqual([
    expect.stringContaining("An answer was over"),
    "Lane is known, by the key [redacted] of length 13",
    expect.stringContaining("Connection closed"),
    "Lane is known, by the key [redacted] of length 10",
  ]);
  expect(JSON.stringify(run)).not.toMatch(/glossary-4417|wiki-90210/);
  expect(answer.mcp_servers.map(({ name }) => name)).toEqual(["glossary", "wiki"]);
  const server = JSON.parse(description);
  expect(server.env.sort()).toEqual(["CI", "GLOSSARY_PASS", "PATH", "PROCESS_TREE_ID"]);
  expect(server.directory).not.toContain(directory);
  expect(server.pids.map(isRunning)).toEqual([false, false]);
  expect([server.directory, answer.mcp_servers[0].args.at(-1)].filter(existsSync)).toEqual([]);
});

test.each([
  ["lacks a variable", { command: ["true"], env: ["UNSET"] }, /^Set UNSET, and start HydraFlow again/],
  ["wants the forge's token", { command: ["true"], env: ["GH_TOKEN"] }, /^Give the MCP server docs a token of its own/],
  ["is not installed", { command: ["no-such-server"] }, /^Check mcp_servers.docs.*no-such-server was not found/],
  ["is a relative path", { command: ["sh", "server.sh"] }, /give paths in full.*server.sh/],
  [
    "quotes its secret and exits",
    { command: ["sh", "-c", 'echo "Error: bad $WIKI_PASS" >&2; echo at main >&2; exit 3'], env: ["WIKI_PASS"] },
    /status 3.*Error: bad \[redacted\]$/,
  ],
])("a server that %s starts no agent, and waits for a person", async (_, docs, reason) => {
  const settings = { forge: { kind: "github", repo: "acme/shop" }, agent: calling(), mcp_servers: { docs } };
  const { result } = await runAgent(settings, { ...env, GH_TOKEN: "our-own-token" });
  expect(result).toEqual({ kind: "unavailable", lasting: true, reason: expect.stringMatching(reason) });
});

test("a refused token waits for a person, and a server that is down is tried again", async () => {
  const { url, stop } = await serveOverHttp("authorization", "Bearer another");
  const run = async () =>
    (await runAgent({ agent: calling(), mcp_servers: { wiki: { url, env: ["WIKI_PASS"] } } }, env)).result;
  expect(await run()).toEqual({ kind: "unavailable", lasting: true, reason: expect.stringContaining("was refused") });
  stop();
  expect(await run()).toEqual({ kind: "unavailable", reason: expect.stringContaining("cannot be reached") });
});

test("a stop ends a server that is still starting", async () => {
  const file = join(scratchFolder(), "pid");
  const controller = new AbortController();
  const mcp_servers = { slow: { command: ["sh", "-c", `echo $$ > ${file}; exec sleep 100`] } };
  const running = runAgent({ agent: calling(), mcp_servers }, env, { signal: controller.signal });
  const pid = () => readFileSync(file, "utf8").trim();
  await expect.poll(pid, { timeout: 60_000 }).toMatch(/\d/);
  controller.abort();

  expect((await running).result).toEqual({ kind: "stopped" });
  expect(isRunning(pid())).toBe(false);
});

const [command, url] = [["server"], "https://wiki.example/mcp"];

test.each([
  ...["a.b", "a b", "a__b", "a,b", "-a", "*", "a".repeat(33)].map((name) => [{ [name]: { command } }, "name it with"]),
  [{ "a-b": { command }, A_b: { command } }, "too like"],
  [{ workspace: { command } }, "keeps this name"],
  [{ a: { command, url } }, "a command or a url"],
  [{ a: { command, env: ["KEY=value"] } }, "not its value"],
  [{ a: { command, env: ["HYDRAFLOW_TOKEN"] } }, "never passed on"],
  [{ a: { command, headers: { Key: "KEY" } } }, "need a url"],
  [{ a: { url, env: ["ONE", "TWO"] } }, "one name in env"],
  [{ a: { url, headers: { Authorization: "Bearer abc" } } }, "not its value"],
  [{ a: { url: "https://me:pass@wiki.example" } }, "no password"],
])("%j is refused", (mcp_servers, why) => {
  expect(settingsSchema.safeParse({ mcp_servers }).error?.message).toContain(why);
});
