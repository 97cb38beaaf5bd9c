import { type QueryClient, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Board, Card, Overview } from "../src/app/operations/board.ts";
import type { InboxItem } from "../src/app/operations/inbox.ts";
import { issueKey } from "./components/format.ts";

export type Connection = "connecting" | "live" | "reconnecting";

const BATCH_MS = 100;
const RETRY_MS = 2000;

/** Updates the query cache from the server's events. */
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
  let inboxStale = false;

  function open(): void {
    source = new EventSource("/api/events");
    source.addEventListener("ready", async () => {
      report("live");
      cards.clear();
      overview = undefined;
      // A request sent before the stream opened may have missed a change, so let it finish and then refetch.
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
      // EventSource stops on an HTTP error without exposing the status. Refetch the board to detect a 401.
      if (source.readyState === EventSource.CLOSED) void client.invalidateQueries({ queryKey: ["board"] });
      source.close();
      report("reconnecting");
      retry = window.setTimeout(open, RETRY_MS);
    });
  }

  function flush(): void {
    // A response in flight may be older than these events, so apply them after it.
    if ((cards.size > 0 || overview) && !client.isFetching({ queryKey: ["board"] })) {
      const shown = client.getQueryData<Board>(["board"])?.overview.problems;
      const problemsChanged = overview !== undefined && JSON.stringify(overview.problems) !== JSON.stringify(shown);
      client.setQueryData<Board>(["board"], (board) => board && patched(board, cards, overview));
      for (const { repo, number } of cards.values()) {
        void client.invalidateQueries({ queryKey: ["issue", repo, number] });
      }
      inboxStale ||= problemsChanged || mayChangeInbox(client, cards);
      cards.clear();
      overview = undefined;
    }
    // One request at a time: on a busy pipeline, restarting it at each event would never let it finish.
    if (inboxStale && !client.isFetching({ queryKey: ["inbox"] })) {
      inboxStale = false;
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
