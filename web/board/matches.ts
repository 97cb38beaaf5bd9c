import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Board, Card } from "../../src/app/operations/board.ts";
import type { Matches } from "../../src/app/operations/search.ts";
import { sumOf } from "../../src/domain/report/statistics.ts";
import { getJson } from "../api.ts";
import { issueKey } from "../components/format.ts";
import { type Filters, matching } from "./lanes.ts";

const DEBOUNCE_MS = 200;

interface Found {
  cards: Card[];
  /** How many more match, and are too old to be shown. */
  omitted: number;
  /** False while the server has yet to answer for these filters. */
  done: boolean;
  error: Error | null;
}

/** The board's cards that fit the filters and, for a search or a label, the older ones that the server finds. */
export function useMatches(board: Board, filters: Filters): Found {
  const { q, label, repo, show } = filters;
  const { trains } = board.overview;
  // Whatever is running or waiting is on the board.
  const searches = show === "" && (q.trim() !== "" || label !== "");
  const wanted = searches ? String(new URLSearchParams({ q: q.trim(), label, repo })) : "";
  const asked = useDebounced(wanted);
  const { data, error, isLoading, isPlaceholderData } = useQuery({
    queryKey: ["search", asked],
    queryFn: ({ signal }) => getJson<Matches>(`/api/search?${asked}`, signal),
    enabled: asked !== "",
    placeholderData: keepPreviousData,
  });

  if (!searches) {
    const older = board.repos.filter(({ name }) => show === "" && (!repo || name === repo)).map(({ older }) => older);
    return { cards: matching(board.cards, filters, trains), omitted: sumOf(older), done: true, error: null };
  }
  // The board's cards are live, so its copy wins.
  const known = new Set(board.cards.map(issueKey));
  const cards = matching(
    [...board.cards, ...(data?.cards.filter((card) => !known.has(issueKey(card))) ?? [])],
    filters,
    trains,
  );
  const done = wanted === asked && !isLoading && !isPlaceholderData;
  return { cards, omitted: done ? Math.max(0, (data?.total ?? 0) - cards.length) : 0, done, error };
}

function useDebounced(value: string): string {
  const [debounced, setDebounced] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(value), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return debounced;
}
