import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { Change, Feed } from "../app/operations/feed.ts";

const BATCH_MS = 100;
/** Proxies drop a connection that is silent for long. */
const HEARTBEAT_BATCHES = 150;
const MAX_PENDING = 500;
/** Makes the browser refetch everything. */
const READY = { event: "ready", data: {} } as const;

/**
 * Server-sent events. Only the latest change to each card is queued, and a client that falls far behind gets `READY`.
 */
export function streamEvents(context: Context, feed: Feed): Response {
  context.header("X-Accel-Buffering", "no");
  if (context.req.method === "HEAD") return context.body(null);
  return streamSSE(context, async (stream) => {
    const pending = new Map<string, Change | typeof READY>([["ready", READY]]);
    const unsubscribe = feed.subscribe((change) => {
      pending.set(change.event === "card" ? `${change.data.repo}#${change.data.number}` : change.event, change);
      if (pending.size <= MAX_PENDING) return;
      pending.clear();
      pending.set("ready", READY);
    });
    // A client that disconnected before the response began never cancels the stream.
    const { signal } = context.req.raw;
    signal.addEventListener("abort", () => stream.abort());
    try {
      for (let batch = 1; !stream.aborted && !signal.aborted; batch++) {
        const due = [...pending.values()];
        pending.clear();
        // Each write waits until the client has room for it.
        for (const { event, data } of due) await stream.writeSSE({ event, data: JSON.stringify(data), retry: 1000 });
        if (batch % HEARTBEAT_BATCHES === 0) await stream.write(": heartbeat\n\n");
        await stream.sleep(BATCH_MS);
      }
    } finally {
      unsubscribe();
    }
  });
}
