import { Hono } from "hono";
import { expect, onTestFinished, test, vi } from "vitest";
import { cardOf } from "../../src/app/operations/board.ts";
import { createFeed } from "../../src/app/operations/feed.ts";
import { fold } from "../../src/domain/journal/fold.ts";
import { summarise } from "../../src/domain/journal/summary.ts";
import { streamEvents } from "../../src/server/events.ts";

const card = (number: number, title = "") => cardOf({ ...summarise(fold([])), repo: "shop", number, title });

async function connected() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const readOverview = vi.fn(async () => ({ pauses: [], spentTodayUsd: 0, dailyBudgetUsd: 200 }));
  const feed = createFeed(readOverview);
  const { body } = await new Hono().get("/", (context) => streamEvents(context, feed)).request("/");
  const hangUp = new AbortController();
  const chunks: string[] = [];
  const sink = new WritableStream({ write: (chunk) => void chunks.push(Buffer.from(chunk).toString()) });
  const startReading = () => void body?.pipeTo(sink, hangUp).catch(() => {});
  const sent = (text: string) => chunks.filter((chunk) => chunk.includes(text));
  return { feed, readOverview, hangUp, startReading, sent };
}

test("a burst sends each card once, as it last was; an idle stream sends only heartbeats", async () => {
  const { feed, startReading, sent } = await connected();
  startReading();
  for (const title of ["first", "second", "third"]) feed.publish(card(1, title));
  await vi.advanceTimersByTimeAsync(31_000);
  expect(sent("event: card")).toEqual([expect.stringContaining("third")]);
  expect(sent("event: overview")).toHaveLength(1);
  expect(sent("heartbeat")).toHaveLength(2);
});

test("a client that falls far behind is told to start over, and the backlog is not kept", async () => {
  const { feed, startReading, sent } = await connected();
  for (let number = 1; number <= 5000; number++) {
    feed.publish(card(number));
    if (number % 50 === 0) await vi.advanceTimersByTimeAsync(100);
  }
  startReading();
  await vi.advanceTimersByTimeAsync(1000);
  expect(sent("event: ready")).toHaveLength(2);
  expect(sent("event: card").length).toBeLessThan(600);
});

test("the overview is no longer read once the last client has gone", async () => {
  const { readOverview, hangUp, startReading } = await connected();
  startReading();
  await vi.advanceTimersByTimeAsync(2500);
  hangUp.abort();
  await vi.advanceTimersByTimeAsync(10_000);
  expect(readOverview).toHaveBeenCalledTimes(2);
});
