import { type QueryClient, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Board, Card, Overview } from "../src/app/operations/board.ts";
import type { InboxItem } from "../src/app/operations/inbox.ts";
import { issueKey } from "./components/format.ts";

export type Connection = "connecting" | "live" | "reconnecting";

const BATCH_MS = 100;
const RETRY_MS = 2000;

/** Keeps the query cache in step with the server's events. */
export function useLiveConnection(): Connection {
  const client = useQueryClient();
  const [connection, setConnection] = useState<Connection>("connecting");
  useEffect(() => connect(client, setConnection), [client]);
  return connection;
}

function connect(client: QueryClient, report: (connection: Connection) => void): () => void {
  const cards = new Map<string, Card>();
  let overview: Overview | undefined;
  let source: EventSource;
  let retry: number | undefined;
  let inboxBehind = false;

  function open(): void {
    source = new EventSource("/api/events");
    source.addEventListener("ready", async () => {
      report("live");
      cards.clear();
      overview = undefined;
      // A request from before the stream opened may have missed a change, so it is shown, then repeated.
      await client.refetchQueries({ fetchStatus: "fetching" }, { cancelRefetch: false });
      await client.invalidateQueries();
    });
    source.addEventListener("card", ({ data }) => {
      const card: Card = JSON.parse(data);
      cards.set(issueKey(card), card);
    });
    source.addEventListener("overview", ({ data }) => {
      overview = JSON.parse(data);
    });
    source.addEventListener("error", () => {
      // The browser gives up for good on an HTTP error, and never says which. A plain request tells a 401 apart.
      if (source.readyState === EventSource.CLOSED) void client.invalidateQueries({ queryKey: ["board"] });
      source.close();
      report("reconnecting");
      retry = window.setTimeout(open, RETRY_MS);
    });
  }

  function flush(): void {
    // An answer on its way may be older than these events, so they are applied after it.
    if ((cards.size > 0 || overview) && !client.isFetching({ queryKey: ["board"] })) {
      client.setQueryData<Board>(["board"], (board) => board && patched(board, cards, overview));
      for (const { repo, number } of cards.values()) {
        void client.invalidateQueries({ queryKey: ["issue", repo, number] });
      }
      inboxBehind ||= mayChangeInbox(client, cards);
      cards.clear();
      overview = undefined;
    }
    // One request at a time: on a busy pipeline, restarting it at each event would never let it finish.
    if (inboxBehind && !client.isFetching({ queryKey: ["inbox"] })) {
      inboxBehind = false;
      void client.invalidateQueries({ queryKey: ["inbox"] });
    }
  }

  open();
  const batches = window.setInterval(flush, BATCH_MS);
  return () => {
    source.close();
    clearTimeout(retry);
    clearInterval(batches);
  };
}

function mayChangeInbox(client: QueryClient, changes: ReadonlyMap<string, Card>): boolean {
  const inbox = client.getQueryState<{ items: InboxItem[] }>(["inbox"]);
  if (!inbox?.data || inbox.fetchStatus !== "idle") return changes.size > 0;
  const listed = inbox.data.items.some((item) => changes.has(issueKey(item)));
  return listed || [...changes.values()].some((card) => card.waiting);
}

function patched(board: Board, changes: ReadonlyMap<string, Card>, overview: Overview | undefined): Board {
  const cards = new Map([...board.cards.map((card): [string, Card] => [issueKey(card), card]), ...changes]);
  return { ...board, cards: [...cards.values()], overview: overview ?? board.overview };
}
