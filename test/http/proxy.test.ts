import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { detectForge, parseOrigin } from "../../src/app/setup/detect-forge.ts";
import { systemClock } from "../../src/app/wiring/clock.ts";
import { postNotification } from "../../src/app/wiring/notifier.ts";
import { UsageError } from "../../src/domain/errors.ts";
import { createForge } from "../../src/forge/gitea/index.ts";
import { listBranches } from "../../src/git/blocking-branch.ts";
import { routeTo } from "../../src/http/proxy.ts";
import { send } from "../../src/http/send.ts";
import { asApp, connect, gitHubFixture } from "../forge/github/fixture.ts";
import { listen, startProxy } from "./support.ts";

const get = (url: string, env: Record<string, string>) => send({ env }, { method: "GET", url, name: "/" });
const answering = (body: object) => listen((_, response) => response.end(JSON.stringify(body)));

test("every request to GitHub goes through the proxy: REST, GraphQL and an App's tokens", async () => {
  const proxy = await startProxy();
  const { github, forge, server } = await gitHubFixture((github) => ({ ...asApp(github), HTTP_PROXY: proxy.url }));
  const number = await github.maintainer.file({ title: "Title" });
  github.requests.length = 0;
  await forge.createComment(number, "text");
  await server.editedSince(number, 0);
  expect(proxy.seen).toHaveLength(github.requests.length);
  for (const part of ["/access_tokens", "/comments", "/graphql"]) expect(proxy.seen.join()).toContain(part);
});

test("Gitea, notify_url and init's look at the host go through the proxy", async () => {
  const proxy = await startProxy();
  const bodies: string[] = [];
  const url = await listen(async (request, response) => {
    bodies.push(await text(request));
    response.end('{"id": 1, "login": "pipeline"}');
  });
  const env = { http_proxy: proxy.url, GITEA_TOKEN: "token" };
  const forge = createForge({
    ...{ repo: "a/b", apiUrl: url, labelPrefix: "hydraflow", env },
    ...{ clock: systemClock, log: { info() {}, warn() {}, error() {} }, signal: new AbortController().signal },
  });
  expect(await forge.self()).toBe("pipeline");
  await postNotification({ env }, `${url}/hook`, "Hello");
  expect(proxy.seen).toEqual([`GET ${url}/user`, `POST ${url}/hook`]);
  expect(bodies[1]).toBe('{"text":"Hello"}');
  await detectForge(parseOrigin(`${url}/a/b`), env);
  expect(proxy.seen).toContain(`GET ${url}/api/v1/version`);
});

test("a redirected download stays on the proxy, and the other host gets no token", async () => {
  const proxy = await startProxy();
  const store = await listen((request, response) => response.end(`token: ${request.headers.authorization}`));
  const url = await listen((_, response) => response.writeHead(302, { location: `${store}/log` }).end());
  const request = { url, name: "/", headers: { authorization: "Bearer secret" }, followRedirects: true, tail: 9 };
  const reply = await send({ env: { HTTP_PROXY: proxy.url } }, { method: "GET", ...request });
  expect(reply.text).toBe("undefined");
  expect(proxy.seen).toEqual([`GET ${url}/`, `GET ${store}/log`]);
});

test("a redirect takes the route of its own address", async () => {
  const proxy = await startProxy();
  const { host } = new URL(await answering({}));
  const url = await listen((_, response) => response.writeHead(302, { location: `https://${host}/log` }).end());
  const request = { method: "GET", url, name: "/", followRedirects: true } as const;
  await expect(send({ env: { HTTPS_PROXY: proxy.url } }, request)).rejects.toThrow("HTTPS_PROXY is set");
  expect(proxy.seen).toEqual([`CONNECT ${host}`]);
});

test("a write that is redirected to a page is not answered by that page", async () => {
  const page = await answering({ id: 1 });
  const url = await listen((_, response) => response.writeHead(302, { location: page }).end());
  const reply = await send({ env: {} }, { method: "POST", url, name: "/", body: {}, followRedirects: true });
  expect(reply.status).toBe(302);
});

test("git goes the way that the API does, by HTTP_PROXY and by a port in NO_PROXY", async () => {
  const proxy = await startProxy();
  const { github } = await gitHubFixture();
  async function proxied(more: Record<string, string>) {
    proxy.seen.length = 0;
    for (const [name, value] of Object.entries(more)) vi.stubEnv(name, value);
    const { server } = connect(github, { HYDRAFLOW_TOKEN: github.token, ...more });
    expect(await listBranches(await server.gitAddress())).toEqual(["main"]);
    return ["/api/", ".git/"].filter((part) => proxy.seen.join().includes(part));
  }
  for (const name of ["http_proxy", "no_proxy", "NO_PROXY"]) vi.stubEnv(name, undefined);
  expect(await proxied({ HTTP_PROXY: proxy.url })).toEqual(["/api/", ".git/"]);
  expect(await proxied({ http_proxy: proxy.url, NO_PROXY: new URL(github.apiUrl).host })).toEqual([]);
});

test.each([
  ["example.invalid", "https://git.example.invalid", false],
  ["other.invalid, *.Example.invalid", "https://git.example.invalid", false],
  [".example.invalid:443", "https://git.example.invalid", false],
  ["example.invalid:8443", "https://git.example.invalid", true],
  ["example.invalid", "https://notexample.invalid", true],
  ["2001:db8::1", "https://[2001:db8::1]", false],
])("with NO_PROXY=%s, whether %s is proxied is %s", async (NO_PROXY, url, proxied) => {
  const { variable } = await routeTo(url, { HTTPS_PROXY: "proxy.example.invalid:3128", NO_PROXY });
  expect(variable !== undefined).toBe(proxied);
});

test.each(["HTTPS_PROXY", "https_proxy"])("%s tunnels HTTPS, and is named if that fails", async (variable) => {
  const proxy = await startProxy();
  // The server speaks no TLS, so the handshake fails once the tunnel is open.
  const { host } = new URL(await answering({}));
  await expect(get(`https://${host}`, { [variable]: proxy.url })).rejects.toThrow(`${variable} is set`);
  expect(proxy.seen).toEqual([`CONNECT ${host}`]);
});

test("each scheme uses only its own variable", async () => {
  const [proxy, url] = [await startProxy(), await answering({})];
  await get(url, { HTTPS_PROXY: proxy.url });
  await expect(get(url.replace("http", "https"), { HTTP_PROXY: proxy.url })).rejects.toThrow();
  expect(proxy.seen).toEqual([]);
});

test.each([
  [{ NO_PROXY: "example.com, 127.0.0.1" }, 0],
  [{ no_proxy: "*" }, 0],
  [{ NO_PROXY: "127.0.0.1:1" }, 2],
])("with %j the proxy sees %i of two requests", async (exempt, count) => {
  const [proxy, url] = [await startProxy(), await answering({})];
  const env = { HTTP_PROXY: proxy.url, ...exempt };
  await get(url, env);
  await postNotification({ env }, url, "Hello");
  expect(proxy.seen).toHaveLength(count);
});

test.each([
  ["http://localhost:3000", undefined],
  ["http://127.0.0.1:3000", undefined],
  ["http://[::1]:3000", undefined],
  ["http://127.0.0.1.example.invalid", "HTTP_PROXY"],
])("with a proxy on another machine, the route to %s uses %s", async (url, variable) => {
  expect((await routeTo(url, { HTTP_PROXY: "proxy.example.invalid:3128" })).variable).toBe(variable);
});

test("only the environment that is passed in counts", async () => {
  const [proxy, url] = [await startProxy(), await answering({})];
  vi.stubEnv("HTTP_PROXY", proxy.url);
  vi.stubEnv("NO_PROXY", "*");
  await get(url, {});
  expect(proxy.seen).toHaveLength(0);
  await get(url, { HTTP_PROXY: proxy.url });
  expect(proxy.seen).toHaveLength(1);
});

test("a proxy may be written with a login and no scheme", async () => {
  const proxy = await startProxy();
  await get(await answering({}), { HTTP_PROXY: proxy.url.replace("http://", "ann:p%40ss@") });
  expect(proxy.logins).toEqual([`Basic ${btoa("ann:p@ss")}`]);
});

test.each(["ftp://ann:hunter2@127.0.0.1", "http://ann:hunter2@127.0.0.1:port", "http://ann:hunter2%@127.0.0.1"])(
  "the proxy %s is a usage error that does not quote it",
  async (HTTP_PROXY) => {
    const error = await get(await answering({}), { HTTP_PROXY }).catch((error: unknown) => error);
    expect(error).toBeInstanceOf(UsageError);
    expect(String(error)).toContain("HTTP_PROXY");
    expect(String(error)).not.toContain("hunter2");
  },
);
