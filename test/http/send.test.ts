import { getEventListeners } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { postNotification } from "../../src/app/wiring/notifier.ts";
import { isAbort } from "../../src/domain/errors.ts";
import { NoAnswer, RateLimited } from "../../src/http/errors.ts";
import { withRetries } from "../../src/http/retry.ts";
import { type Reply, send } from "../../src/http/send.ts";
import { listen } from "./support.ts";

describe("one request", () => {
  test("times out on an answer that never ends", async () => {
    const url = await listen((_, response) => response.write("{"));
    const sending = send({ env: {} }, { method: "GET", url, name: "/", timeoutMs: 50 });
    await expect(sending).rejects.toThrow(new NoAnswer("timed out after 0.05 s"));
  });

  test.each([
    ["GET", 1000],
    ["POST", 3000],
  ] as const)("a %s that hangs ends %i ms after the stop signal", async (method, ms) => {
    const stopping = new AbortController();
    let arrived = false;
    const url = await listen(() => (arrived = true));
    const failure = send({ env: {}, signal: stopping.signal }, { method, url, name: "/" }).catch(isAbort);
    await vi.waitUntil(() => arrived);
    vi.useFakeTimers({ toFake: ["setTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    stopping.abort();
    vi.advanceTimersByTime(ms);
    expect(await failure).toBe(true);
  });

  test("still reaches a healthy server after the stop signal, and leaves no listener", async () => {
    const [url, signal] = [await listen((_, response) => response.end("{}")), AbortSignal.abort()];
    expect(await send({ env: {}, signal }, { method: "POST", url, name: "/" })).toMatchObject({ ok: true, data: {} });
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  test("quotes no credentials when it cannot be built", async () => {
    const url = await listen((_, response) => response.end());
    for (const wrong of [{ url: url.replace("//", "//ann:hunter2@") }, { url, headers: { a: "hunter2\nb" } }]) {
      const error = await send({ env: {} }, { method: "GET", name: "/", ...wrong }).catch(String);
      expect(error).toContain("not valid");
      expect(error).not.toContain("hunter2");
    }
  });

  test("to notify_url is logged at debug without its address, and follows no redirect", async () => {
    const lines: string[] = [];
    const log = { debug: (line: string) => void lines.push(line), info() {}, warn() {}, error() {} };
    const url = await listen((_, response) => response.writeHead(307, { location: "/other" }).end());
    await expect(postNotification({ env: {}, log }, `${url}/secret`, "Hello")).rejects.toThrow("answered 307");
    expect(lines).toEqual([expect.stringMatching(/^POST notify_url: 307 in \d+ ms$/)]);
  });
});

describe("retries", () => {
  const reply = (status: number, headers = {}): Reply => ({
    request: "GET /",
    status,
    ok: status < 300,
    headers: new Headers(headers),
    text: "",
    data: undefined,
  });

  async function run(repeatable: boolean, outcomes: (Reply | Error)[], longestWaitMs?: number) {
    const waits: number[] = [];
    const after = (ms: number, action: () => void) => {
      waits.push(ms);
      queueMicrotask(action);
      return () => {};
    };
    const timing = { clock: { now: () => 0, after }, signal: new AbortController().signal, longestWaitMs };
    let tries = 0;
    const attempt = async () => {
      const outcome = outcomes[Math.min(tries++, outcomes.length - 1)];
      if (outcome instanceof Error) throw outcome;
      return outcome;
    };
    const result = await withRetries(timing, repeatable, attempt).then(({ status }) => status, String);
    return { result, tries, waits };
  }

  test("a read is tried four times, and gives the last reply", async () => {
    const outcomes = [new NoAnswer("reset"), reply(429), reply(500), reply(503)];
    expect(await run(true, outcomes)).toEqual({ result: 503, tries: 4, waits: [250, 1000, 4000] });
  });

  test("Retry-After is obeyed in seconds or as a date, up to the longest wait", async () => {
    const told = ["7", new Date(9000).toUTCString(), "3600"].map((value) => reply(503, { "retry-after": value }));
    expect((await run(true, [...told, reply(200)], 65_000)).waits).toEqual([7000, 9000, 65_000]);
  });

  test.each([new NoAnswer("reset"), reply(502), reply(429)])("a write is sent once (%#)", async (outcome) => {
    expect(await run(false, [outcome])).toMatchObject({ tries: 1, waits: [] });
  });

  test.each([reply(404), new Error("ours")])("a lasting failure is not retried (%#)", async (outcome) => {
    expect((await run(true, [outcome])).tries).toBe(1);
  });

  test("a write that a rate limit refused is sent again, but not for ever", async () => {
    expect(await run(false, [new RateLimited("limit"), reply(201)])).toMatchObject({ result: 201, tries: 2 });
    expect(await run(false, [new RateLimited("limit")])).toMatchObject({ result: "Error: limit", tries: 7 });
  });
});
