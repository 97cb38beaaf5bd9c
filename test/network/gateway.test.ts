import dns from "node:dns";
import { once } from "node:events";
import { syncBuiltinESMExports } from "node:module";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { profileOf } from "../../src/agents/acp/profiles.ts";
import { codexProvider } from "../../src/agents/codex/provider.ts";
import { openGateway } from "../../src/network/gateway.ts";
import { createForwarder } from "../../src/network/local-services.ts";
import { redirectBy } from "../../src/network/provider.ts";
import { createProxy, isAllowed } from "../../src/network/proxy.ts";
import { Refusals } from "../../src/network/refusals.ts";
import { listenOnSocket } from "../../src/process/listen.ts";
import { listen } from "../http/support.ts";
import { scratchFolder } from "../process/support.ts";
import { writeFiles } from "../support/git.ts";
import { listen as portOf, site } from "../support/servers.ts";

test.each([
  ["example.com", "EXAMPLE.com.", 8443, true],
  ["example.com", "www.example.com", 443, false],
  ["example.com", "notexample.com", 443, false],
  ["example.com:443", "example.com", 22, false],
  ["*.example.com", "a.b.example.com", 443, true],
  ["*.example.com", "example.com", 443, false],
  ["*.example.com", "example.com.other.test", 443, false],
  ["npm", "registry.npmjs.org", 443, true],
  ["npm", "pypi.org", 443, false],
  ["localhost:5432", "[::1]", 5432, true],
  ["localhost:5432", "127.0.0.1", 5433, false],
])("the entry %s, asked for %s on port %i: %s", (entry, host, port, allowed) => {
  expect(isAllowed([entry], { host, port })).toBe(allowed);
});

test("a run names each refused host once, and ten at most", () => {
  const told: string[] = [];
  const refusals = new Refusals([], (entry) => told.push(entry));
  for (let index = 0; index < 100; index++) refusals.add(`host-${Math.floor(index / 2)}.test`);
  expect(told).toEqual(Array.from({ length: 10 }, (_, index) => `host-${index}.test`));
});

test
  .skipIf(process.platform !== "linux")
  .each([
    'connection to server at "localhost" (127.0.0.1), port PORT failed: Connection refused',
    "Error: connect ECONNREFUSED ::1:PORT",
    "dial tcp 127.0.0.1:PORT: connect: connection refused",
    "Can't connect to MySQL server on '127.0.0.1:PORT' (111)",
  ])("%s names a local service, if the machine has one there and the list lacks it", async (line) => {
  const { address } = await site("");
  const refusedBy = (allow: string[] | undefined, port = address.split(":")[1] ?? "") => {
    const refusals = new Refusals(allow);
    refusals.readOutput(line.replace("PORT", port));
    return refusals.entries;
  };
  expect([
    refusedBy([]),
    refusedBy([address]),
    refusedBy(["localhost"]),
    refusedBy(undefined),
    refusedBy([], "65535"),
  ]).toEqual([[address], [], [], [], []]);
});

test("a listed name that leads to this machine is refused by the entry that then allows it", async () => {
  const { address } = await site("", { host: "127.0.0.2" });
  const [ip, port] = address.split(":");
  const lookup = vi
    .spyOn(dns, "lookup")
    .mockImplementation((...args) => args.at(-1)(null, [{ address: ip, family: 4 }]));
  syncBuiltinESMExports();
  onTestFinished(() => {
    lookup.mockRestore();
    syncBuiltinESMExports();
  });
  const refused: string[] = [];
  async function status() {
    const proxy = await listenOnSocket(createProxy(["registry.test", ...refused], {}, (entry) => refused.push(entry)));
    onTestFinished(proxy.close);
    const client = connect(proxy.address);
    client.write(`CONNECT registry.test:${port} HTTP/1.1\r\n\r\n`);
    return String(await once(client, "data")).split(" ")[1];
  }
  expect([await status(), await status(), refused]).toEqual(["403", "200", [address]]);
});

const HAS_IPV6 = Object.values(networkInterfaces()).some((each) => each?.some(({ address }) => address === "::1"));

test.skipIf(!HAS_IPV6).each(["127.0.0.1", "localhost"])(
  "the entry %s reaches a service that listens on ::1 alone",
  async (host) => {
    // The port is chosen on 127.0.0.1, so that no other test's server answers there.
    const holder = createServer();
    const port = await portOf(holder);
    const service = createServer((socket) => socket.end("served"));
    onTestFinished(() => void service.close());
    await once(service.listen(port, "::1"), "listening");
    await once(holder.close(), "close");
    const forwarder = await listenOnSocket(createForwarder({ host, port }));
    onTestFinished(forwarder.close);
    expect((await connect(forwarder.address).toArray()).join("")).toBe("served");
  },
);

test("a slow client gets the end of a download, though the host has closed by then", async () => {
  const host = createServer((socket) => socket.once("data", (size) => socket.end(Buffer.alloc(Number(size)))));
  const address = `127.0.0.1:${await portOf(host)}`;
  const proxy = await listenOnSocket(createProxy([address], {}, () => {}));
  onTestFinished(proxy.close);
  async function download(size: number) {
    const client = connect(proxy.address);
    client.write(`CONNECT ${address} HTTP/1.1\r\n\r\n`);
    await once(client, "data");
    client.pause().write(String(size));
    let received = 0;
    for await (const chunk of client) received += await sleep(30, chunk.length);
    return received;
  }
  // The end was lost only where it just failed to fit in the socket's buffer, whose size varies.
  const sizes = Array.from({ length: 40 }, (_, index) => 200_000 + index * 10_000);
  expect(await Promise.all(sizes.map(download))).toEqual(sizes);
});

test("a server that fails to accept a connection goes on", async () => {
  const server = createServer((socket) => socket.end("served"));
  const { address, close } = await listenOnSocket(server);
  onTestFinished(close);
  server.emit("error", new Error("accept EMFILE"));
  expect(String(await once(connect(address), "data"))).toBe("served");
});

async function relayTo(url: string) {
  const relay = { url, variables: ["KEY"], redirect: redirectBy("ROOT") };
  const { env, close } = await openGateway(
    { argv: [], env: { KEY: "real-key\n", COPY: "real-key" } },
    { allow: [], env: {}, ownLoopback: false, provider: { hosts: [], relay }, onRefused() {} },
  );
  onTestFinished(close);
  expect(JSON.stringify(env)).not.toContain("real-key");
  return { root: env.ROOT ?? "", placeholder: env.KEY ?? "" };
}

test("the relay adds the key to a key's header alone, and drops any other key", async () => {
  const provider = await site("answer");
  const { root, placeholder } = await relayTo(`${provider.url}/api/`);
  const headers = { authorization: `Bearer ${placeholder}`, "x-api-key": "somebody-elses", "x-note": placeholder };
  const answer = await fetch(`${root}/v1/messages?beta=true`, { method: "POST", headers, body: "{}" });

  expect(await answer.text()).toBe("answer\n");
  expect(provider.requests).toMatchObject([
    { url: "/api/v1/messages?beta=true", headers: { authorization: "Bearer real-key", "x-note": placeholder } },
  ]);
  expect(provider.requests[0]?.headers).not.toHaveProperty("x-api-key");
  expect((await fetch(root, { headers: { "x-api-key": "somebody-elses" } })).status).toBe(403);
  expect(provider.requests).toHaveLength(1);
});

test("the relay takes the key out of an error that quotes it", async () => {
  const url = await listen((request, response) => {
    response.writeHead(401).end(`No such key: ${request.headers["x-api-key"]}`);
  });
  const { root, placeholder } = await relayTo(url);
  const answer = await fetch(root, { headers: { "x-api-key": placeholder } });
  expect([answer.status, await answer.text()]).toEqual([401, "No such key: [redacted]"]);
});

test("the relay passes on a compressed refusal and a redirect as they are, and says when nobody answers", async () => {
  const other = await site("other");
  const url = await listen((request, response) => {
    if (request.url === "/moved") response.writeHead(307, { location: other.url }).end();
    else if (request.url === "/broken") response.destroy();
    else response.writeHead(429, { "retry-after": "7", "content-encoding": "gzip" }).end(gzipSync("Slow down."));
  });
  const { root, placeholder } = await relayTo(url);
  const ask = (path: string) => fetch(root + path, { headers: { "x-api-key": placeholder }, redirect: "manual" });

  const limited = await ask("/");
  expect([limited.status, limited.headers.get("retry-after"), await limited.text()]).toEqual([429, "7", "Slow down."]);
  expect([(await ask("/moved")).status, other.requests]).toEqual([307, []]);
  expect((await ask("/broken")).status).toBe(502);
});

test.each([
  [[], {}, { hosts: ["api.openai.com:443", "chatgpt.com", "auth.openai.com"] }],
  [[], { CODEX_API_KEY: "k" }, { hosts: [], relay: { url: "https://api.openai.com/v1" } }],
  [
    ["codex", "-p", "local"],
    { CODEX_API_KEY: "k" },
    { hosts: ["localhost:11434"], unusedKeys: ["CODEX_API_KEY", "OPENAI_API_KEY"] },
  ],
  [
    ["codex", "--profile=team"],
    { TEAM_KEY: "k" },
    { relay: { url: "https://llm.example.com/v1", variables: ["TEAM_KEY"] } },
  ],
])("Codex, started as %j with %j, reaches %j", (command, env, provider) => {
  const CODEX_HOME = scratchFolder();
  writeFiles(CODEX_HOME, {
    "config.toml": '[model_providers.team]\nbase_url = "https://llm.example.com/v1"\nenv_key = "TEAM_KEY"\n',
    "team.config.toml": 'model_provider = "team"',
    "local.config.toml": 'model_provider = "ollama"',
  });
  expect(codexProvider(command, { CODEX_HOME, ...env })).toMatchObject(provider);
});

test.each(["gateway.test/v1", "localhost:8080/v1"])("the address %s is refused by its variable's name", (url) => {
  const env = { CODEX_HOME: scratchFolder(), OPENAI_BASE_URL: url, GOOGLE_GEMINI_BASE_URL: url };
  expect(() => codexProvider([], { ...env, CODEX_API_KEY: "k" })).toThrow("Set OPENAI_BASE_URL to a URL");
  expect(() => profileOf(["gemini"], env).network?.(env)).toThrow("Set GOOGLE_GEMINI_BASE_URL to a URL");
});
