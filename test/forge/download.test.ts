import { Readable } from "node:stream";
import { expect, it, onTestFinished, vi } from "vitest";
import { DOWNLOAD_MS } from "../../src/domain/attachments.ts";
import { isAbort, UserError } from "../../src/domain/errors.ts";
import { download } from "../../src/forge/download.ts";
import { listen, startProxy } from "../http/support.ts";

function start(env = {}) {
  const lines: string[] = [];
  const note = (line: string) => void lines.push(line);
  const after = (_ms: number, action: () => void) => {
    const timer = setImmediate(action);
    return () => clearImmediate(timer);
  };
  const options = {
    ...{ repo: "acme/shop", apiUrl: undefined, labelPrefix: "hydraflow", env, clock: { now: Date.now, after } },
    ...{ log: { debug: note, info: note, warn: note, error: note }, signal: new AbortController().signal },
  };
  return {
    lines,
    get: (url: string, signal?: AbortSignal) =>
      download(options, { url, signal, authorization: "token t", whyRefused: "Ask." }),
  };
}

it("follows a redirect to storage without the token, through a proxy, and keeps every byte", async () => {
  const bytes = Buffer.from([0x89, 0, 0xff, 0xfe, 13, 10]);
  const tokens: unknown[] = [];
  const storage = await listen(({ headers }, answer) => {
    tokens.push(headers.authorization);
    answer.end(bytes);
  });
  const forge = await listen(({ headers }, answer) => {
    tokens.push(headers.authorization);
    answer.writeHead(302, { location: `${storage}/file` }).end();
  });
  const proxy = await startProxy();
  expect(await start({ http_proxy: proxy.url }).get(`${forge}/a`)).toEqual(bytes);
  expect(tokens).toEqual(["token t", undefined]);
  expect(proxy.seen).toEqual([`GET ${forge}/a`, `GET ${storage}/file`]);
});

it("says why a file cannot be had, and never shows its signed link", async () => {
  function* endless() {
    for (;;) yield Buffer.alloc(1_000_000);
  }
  const storage = await listen(({ url = "" }, answer) => {
    const html = { "content-type": "text/html" };
    if (url.startsWith("/endless")) Readable.from(endless()).pipe(answer);
    else if (url.startsWith("/login")) answer.writeHead(200, html).end("<form>");
    else if (url.startsWith("/page"))
      answer.writeHead(200, { ...html, "content-disposition": "attachment" }).end("<p>");
    else if (url.startsWith("/cut")) answer.writeHead(200, { "content-length": 9 }).write("a", () => answer.destroy());
    else if (url.startsWith("/loop")) answer.writeHead(302, { location: url }).end();
    else answer.writeHead(Number.parseInt(url.slice(1), 10)).end(url);
  });
  const { get, lines } = start();
  const reasons = {
    ...{ endless: "limit of 10 MB", login: "login page", cut: "no answer", loop: "status 302" },
    ...{ 403: "refused (403). Ask.", 503: "status 503" },
  };
  for (const [path, reason] of Object.entries(reasons)) {
    const error = await get(`${storage}/${path}?jwt=SIGNED`).catch((error) => error);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toContain(reason);
    lines.push(error.message);
  }
  expect(lines.join()).toContain("GET an attachment: 503");
  expect(lines.join()).not.toContain("SIGNED");
  expect(await get(`${storage}/page`)).toEqual(Buffer.from("<p>"));
});

it("asks once for a file that hangs, and gives it up when told to", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const stop = new AbortController();
  const asked: unknown[] = [];
  const storage = await listen(({ url }) => {
    asked.push(url);
    if (url === "/stopped") stop.abort();
    vi.advanceTimersByTime(DOWNLOAD_MS);
  });
  const { get } = start();

  await expect(get(`${storage}/hangs`)).rejects.toThrow("The download timed out after 120 s.");
  await expect(get(`${storage}/stopped`, stop.signal)).rejects.toSatisfy(isAbort);
  await expect(get(`${storage}/late`, stop.signal)).rejects.toSatisfy(isAbort);
  expect(asked).toEqual(["/hangs", "/stopped"]);
});
