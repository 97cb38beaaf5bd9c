import { existsSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { redact, spellingsOf } from "../../src/domain/rules/secrets.ts";
import { settingsSchema } from "../../src/domain/settings.ts";
import { serverSecrets } from "../../src/process/environment.ts";
import { NO_SANDBOX } from "../../src/sandbox/sandbox.ts";
import { isRunning, scratchFolder } from "../process/support.ts";
import { serveOverHttp } from "../support/mcp-server.mjs";
import { MCP_SECRETS, MCP_SERVER, runAgent } from "./support.ts";

const AGENT = fileURLToPath(new URL("mcp-agent.mjs", import.meta.url));
const calling = (...calls: string[]) => ({ kind: "command", command: [process.execPath, AGENT, ...calls] });
const env = { PATH: process.env.PATH, ...MCP_SECRETS };

test("a server alone gets its secret, runs in the checkout, fails one call at a time, and ends with the run", async () => {
  const wiki = await serveOverHttp("x-pass", MCP_SECRETS.WIKI_PASS);
  onTestFinished(wiki.stop);
  const [root, HOME] = [scratchFolder(), scratchFolder()];
  symlinkSync(process.execPath, join(HOME, "node"));
  symlinkSync(MCP_SERVER[1], join(root, "server.mjs"));
  const mcp_servers = {
    glossary: { command: ["~/node", "server.mjs"], env: ["GLOSSARY_PASS", "PGPASSWORD"] },
    wiki: { url: wiki.url, headers: { "X-Pass": "WIKI_PASS" }, roles: ["implement"] },
    other: { command: ["false"], roles: ["review"] },
  };
  const agent = calling(
    ...["describe", "postgres_query", "flood", "look_up", "crash"].map((tool) => `glossary.${tool}`),
    "wiki.look_up",
  );
  const settings = { agent: { ...agent, env: ["WIKI_PASS"] }, workspace: { env: ["GLOSSARY_PASS"] }, mcp_servers };
  const own = { ...env, HOME, PGPASSWORD: "postgres", ANTHROPIC_API_KEY: "invented-key" };

  const run = await runAgent(settings, own, {}, NO_SANDBOX, root);

  const answer = run.result.answer;
  const [description, ...results] = answer.results;
  expect(answer.tools).toContainEqual(
    expect.objectContaining({ name: "postgres_query", description: "Signs in with [redacted]." }),
  );
  expect(results).toEqual([
    expect.stringMatching(/-32042.*Refused \[redacted\]$/),
    expect.stringContaining("An answer was over"),
    "Lane is known, by the key [redacted] of length 13",
    expect.stringContaining("Connection closed"),
    "Lane is known, by the key [redacted] of length 10",
  ]);
  expect(JSON.stringify(run)).not.toMatch(/glossary-4417|wiki-90210/);
  expect(answer.mcp_servers.map(({ name }) => name)).toEqual(["glossary", "wiki"]);
  const server = JSON.parse(description);
  expect(server.env.sort()).toEqual([
    "CI",
    "GLOSSARY_PASS",
    "HOME",
    "PATH",
    "PGPASSWORD",
    "PROCESS_TREE_ID",
    "npm_config_yes",
  ]);
  expect(server.directory).toBe(realpathSync(root));
  expect(server.pids.map(isRunning)).toEqual([false, false]);
  expect(existsSync(answer.mcp_servers[0].args.at(-1))).toBe(false);
});

test.each([
  ["PGHOST", "localhost", "localhost"],
  ["PGHOST", "db.internal.example.com", "db.internal.example.com"],
  ["MODE", "production", "production"],
  ["KEYCLOAK", "https://login.example.com/realms", "https://login.example.com/realms"],
  ["DB", "postgres://app:pw@db.example/app", "pw"],
])("%s=%s leaves %s as it is", (name, value, text) => expect(redacted(name, value, text)).toBe(text));

test.each([
  ["ANYTHING", "0123456789abcdef", "0123456789abcdef"],
  ["PGPASSWORD", "p@ss/w0rd", "p%40ss%2Fw0rd"],
  ["TOKEN_OF_USER", "12345678", "12345678"],
  ["DB_HOST", "postgres://app:p%40ssw0rd@db.example/app", "p@ssw0rd"],
  ["DB", "postgres://app:100%sure@db.example/app", "100%sure"],
  ["API", "https://example.com/?key=abc", "https://example.com/?key=abc"],
  ["SLACK_WEBHOOK_URL", "https://example.com/T0/abc", "https://example.com/T0/abc"],
  ["LOGIN", "Bearer 12345678", "12345678"],
  ["SENT_AS_USER", "12345678", "12345678"],
])("%s=%s has %s redacted", (name, value, text) => expect(redacted(name, value, text)).toBe("[redacted]"));

function redacted(name: string, value: string, text: string) {
  const wiki = { url: "https://wiki.example/mcp", headers: { "X-User": "SENT_AS_USER" } };
  const settings = settingsSchema.parse({ mcp_servers: { db: { command: ["db"], env: [name] }, wiki } });
  return redact(text, spellingsOf(serverSecrets({ [name]: value }, settings)));
}

test("a run without servers starts none", async () => {
  const agent = { kind: "command", command: ["sh", "-c", `printf '{"answer": %s}' "$(cat)"`] };
  const { result } = await runAgent({ agent, mcp_servers: { db: { command: ["false"] } } }, env, {
    withoutServers: true,
  });
  expect(result).toMatchObject({ kind: "answer", answer: { mcp_servers: [] } });
});

test.each([
  [
    "lacks a variable",
    { command: ["true"], env: ["UNSET"] },
    /^Set UNSET, and start HydraFlow again.*\.env supplies only HYDRAFLOW_ lines/,
  ],
  ["wants the forge's token", { command: ["true"], env: ["GH_TOKEN"] }, /^Give the MCP server docs a token of its own/],
  ["is not installed", { command: ["no-such-server"] }, /^Check mcp_servers.docs.*no-such-server was not found/],
  [
    "quotes its secret and exits",
    { command: ["sh", "-c", 'echo "Error: bad $WIKI_PASS" >&2; echo at main >&2; exit 3'], env: ["WIKI_PASS"] },
    /status 3.*Error: bad \[redacted\]$/,
  ],
])("a server that %s starts no agent, and waits for a person", async (_, docs, reason) => {
  const settings = { forge: { kind: "github", repo: "acme/shop" }, agent: calling(), mcp_servers: { docs } };
  const { result } = await runAgent(settings, { ...env, GH_TOKEN: "our-own-token" });
  expect(result).toEqual({ kind: "unavailable", server: "docs", lasting: true, reason: expect.stringMatching(reason) });
});

test("a refused token waits for a person, and a server that is down is tried again", async () => {
  const { url, stop } = await serveOverHttp("authorization", "Bearer another");
  const outage = { kind: "unavailable", server: "wiki" };
  const run = async () =>
    (await runAgent({ agent: calling(), mcp_servers: { wiki: { url, env: ["WIKI_PASS"] } } }, env)).result;
  expect(await run()).toEqual({ ...outage, lasting: true, reason: expect.stringContaining("was refused") });
  stop();
  expect(await run()).toEqual({ ...outage, reason: expect.stringContaining("cannot be reached") });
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
