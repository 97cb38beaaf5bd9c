import { request } from "node:http";
import { expect, test } from "vitest";
import { scratchProject, seen } from "../cli/support.ts";
import { createWorld, eventually } from "../support/world.ts";

/** `fetch` cannot set Host, as a proxy does. */
function post(url: string, headers: Record<string, string>) {
  return new Promise((resolve, reject) => {
    request(url, { method: "POST", headers }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });
}

test("the API needs the token, and a write by cookie needs our own origin", async () => {
  const { origin, token, link } = await (await createWorld()).serve();
  const statusOf = async (path: string, headers = {}) => (await fetch(origin + path, { headers })).status;
  const bearer = { Authorization: `Bearer ${token}` };

  for (const path of ["/api/status", "/api/events", "/api/unknown", "/metrics", `/api/board?token=${token}`]) {
    expect(await statusOf(path), path).toBe(401);
    expect(await statusOf(path, { Authorization: `Bearer ${token}x` }), path).toBe(401);
  }
  expect(await statusOf("/api/status", bearer)).toBe(200);
  const stale = await fetch(`${origin}/?token=stale`);
  expect([stale.status, stale.headers.get("set-cookie")]).toEqual([401, null]);

  const { headers } = await fetch(link, { redirect: "manual" });
  expect(headers.get("location")).toBe("/");
  const [Cookie = "", ...attributes] = String(headers.get("set-cookie")).split("; ");
  expect(Cookie).toBe(`hydraflow_${new URL(origin).port}=${token}`);
  expect(attributes).toEqual(expect.arrayContaining(["HttpOnly", "SameSite=Strict"]));
  expect(await statusOf("/api/board", { Cookie })).toBe(200);

  const resume = `${origin}/api/resume`;
  expect(await post(resume, {})).toBe(401);
  expect(await post(resume, { Cookie })).toBe(403);
  for (const Origin of ["null", "http://127.0.0.1:1", "https://other.example"]) {
    expect(await post(resume, { Cookie, Origin }), Origin).toBe(403);
    expect(await post(resume, { ...bearer, Origin }), Origin).toBe(403);
  }
  expect(await post(resume, { Cookie, Origin: origin })).toBe(200);
  expect(await post(resume, bearer)).toBe(200);
  const proxied = { Host: "flow.example", Origin: "https://flow.example", Cookie: `hydraflow_default=${token}` };
  expect(await post(resume, proxied)).toBe(200);
});

test("every page is the dashboard, under a strict policy, and no other file is served", async () => {
  const { origin } = await (await createWorld()).serve();
  const home = await fetch(origin);
  const html = await home.text();
  expect(Object.fromEntries(home.headers)).toMatchObject({
    "content-security-policy": expect.stringMatching(/^default-src 'self';.*frame-ancestors 'none'/),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
  });
  for (const path of ["/issues/7", "/..%2f..%2fpackage.json", "/%2e%2e/cli/main.js"]) {
    expect(await (await fetch(origin + path)).text(), path).toBe(html);
  }
  const script = await fetch(origin + /\/assets\/[^"]+\.js/.exec(html)?.[0]);
  expect(script.headers.get("content-type")).toContain("javascript");
  expect((await fetch(`${origin}/assets/gone.js`)).status).toBe(404);
});

test("the API reports what the commands do, streams changes, and names each mistake", async () => {
  const world = await createWorld({ env: { HYDRAFLOW_DASHBOARD_TOKEN: "invented-token" } });
  const { origin, stop } = await world.serve();
  const headers = { Authorization: "Bearer invented-token" };
  const call = async (path: string, body?: string) => {
    const response = await fetch(`${origin}/api${path}`, { headers, body, method: body ? "POST" : "GET" });
    return [response.status, await response.json()];
  };
  let events = "";
  const { body } = await fetch(`${origin}/api/events`, { headers });
  const collect = new WritableStream({
    write(chunk) {
      events += Buffer.from(chunk);
    },
  });
  const reading = body?.pipeTo(collect).catch(() => {});

  expect(await call("/issues", '{"title":"Add a file"}')).toEqual([201, { number: 1 }]);
  await eventually(() => expect(events).toMatch(/^event: ready\n.*event: card\n.*"finishedAt":\d/s));
  expect(await call("/status")).toEqual([200, await world.json("status")]);
  await world.pause();
  await eventually(() => expect(events).toMatch(/event: overview\n.*"scope":"all"/));

  for (const [status, words, path, sent] of [
    [400, "must be JSON", "/issues", "{"],
    [400, "title", "/issues", '{"title":7}'],
    [400, "whole number", "/issues/one"],
    [400, "empty", "/issues/1/comments", '{"body":" "}'],
    [404, "no issue 9", "/issues/9"],
    [404, "no issue 9", "/issues/9/comments", '{"body":"Hello"}'],
    [404, "no repository", "/issues/1?repo=other"],
    [404, "no such route", "/unknown"],
    [409, "no longer open", "/issues/1/comments", '{"body":"/approve","request":"old"}'],
    [413, "5 MB", "/issues", "x".repeat(5 * 1024 * 1024 + 1)],
  ] as const) {
    expect(await call(path, sent), path).toEqual([status, { error: expect.stringContaining(words) }]);
  }

  const { exitCode, stderr } = await stop();
  await reading;
  expect(exitCode).toBe(0);
  expect(stderr).not.toContain("invented-token");
});

test("--no-dashboard serves webhooks alone", async () => {
  const env = { HYDRAFLOW_WEBHOOK_SECRET: "invented-secret", HYDRAFLOW_DASHBOARD_TOKEN: "invented-token" };
  const run = scratchProject().cli(["run", "--port", "0", "--no-dashboard"], { env });
  const origin = /http:\/\/127\.0\.0\.1:\d+/.exec(await seen(run.stderr, "No check_command"))?.[0];
  for (const path of ["/", "/api/status", "/metrics"]) {
    expect((await fetch(origin + path, { headers: { Authorization: "Bearer invented-token" } })).status).toBe(404);
  }
  run.kill("SIGTERM");
  await run;
});
