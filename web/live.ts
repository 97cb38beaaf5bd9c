import { type Query, type QueryClient, type QueryKey, useQueryClient } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Board, Card, Overview } from "../src/app/operations/board.ts";
import type { InboxItem } from "../src/app/operations/inbox.ts";
import { issueKey } from "./components/format.ts";

export type Connection = "connecting" | "live" | "reconnecting";

const BATCH_MS = 100;
const RETRY_MS = 2000;
/** These read every issue, so a busy pipeline must not have them made again at each event. */
const COSTLY = ["report", "search"];
const COSTLY_EVERY_MS = 5000;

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
  const stale = new Set<Query>();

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
      flushIfHidden();
    });
    source.addEventListener("overview", ({ data }) => {
      overview = JSON.parse(data);
      flushIfHidden();
    });
    source.addEventListener("error", () => {
      // EventSource stops on an HTTP error without exposing the status. Refetch the board to detect a 401.
      if (source.readyState === EventSource.CLOSED) void client.invalidateQueries({ queryKey: ["board"] });
      source.close();
      report("reconnecting");
      retry = window.setTimeout(open, RETRY_MS);
    });
  }

  /** A background tab's timers may fire only once a minute, and its title must not lag behind. */
  function flushIfHidden(): void {
    if (document.hidden) flush();
  }

  function flush(): void {
    // A response in flight may be older than these events, so apply them after it.
    if ((cards.size > 0 || overview) && !client.isFetching({ queryKey: ["board"] })) {
      for (const queryKey of outdatedBy(client, cards, overview)) {
        for (const query of client.getQueryCache().findAll({ queryKey })) stale.add(query);
      }
      client.setQueryData<Board>(["board"], (board) => board && patched(board, cards, overview));
      cards.clear();
      overview = undefined;
    }
    for (const query of stale) {
      if (!isDue(query)) continue;
      stale.delete(query);
      void client.invalidateQueries({ queryKey: query.queryKey, exact: true });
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

/** One request at a time: on a busy pipeline, restarting it at each event would never let it finish. */
function isDue({ queryKey: [name], state }: Query): boolean {
  const age = Date.now() - Math.max(state.dataUpdatedAt, state.errorUpdatedAt);
  return state.fetchStatus === "idle" && (!COSTLY.includes(String(name)) || age >= COSTLY_EVERY_MS);
}

function outdatedBy(client: QueryClient, cards: ReadonlyMap<string, Card>, overview: Overview | undefined): QueryKey[] {
  const scopesIn = (one: Overview | undefined): string => JSON.stringify(one?.problems.map(({ scope }) => scope));
  const shown = client.getQueryData<Board>(["board"])?.overview;
  const problemsChanged = overview && JSON.stringify(overview.problems) !== JSON.stringify(shown?.problems);
  return [
    ...[...cards.values()].map(({ repo, number }) => ["issue", repo, number]),
    ...(cards.size > 0 ? COSTLY.map((name) => [name]) : []),
    ...(problemsChanged || mayChangeInbox(client, cards) ? [["inbox"]] : []),
    // Issues that a problem keeps from being read have no journal, so no event brings their cards.
    ...(overview && scopesIn(overview) !== scopesIn(shown) ? [["board"]] : []),
  ];
}

function mayChangeInbox(client: QueryClient, changes: ReadonlyMap<string, Card>): boolean {
  const inbox = client.getQueryState<{ items: InboxItem[] }>(["inbox"]);
  if (!inbox?.data || inbox.fetchStatus !== "idle") return changes.size > 0;
  const listed = inbox.data.items.some(({ repo, number, suspects = [] }) =>
    [{ number }, ...suspects].some((issue) => changes.has(issueKey({ repo, number: issue.number }))),
  );
  return listed || [...changes.values()].some((card) => card.waiting);
}

function patched(board: Board, changes: ReadonlyMap<string, Card>, overview: Overview | undefined): Board {
  const cards = new Map([...board.cards.map((card): [string, Card] => [issueKey(card), card]), ...changes]);
  return { ...board, cards: [...cards.values()], overview: overview ?? board.overview };
}
