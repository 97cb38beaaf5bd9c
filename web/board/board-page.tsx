import { useQuery } from "@tanstack/react-query";
import { SearchX, SquareKanban, TriangleAlert } from "lucide-react";
import { type ReactElement, useEffect, useState } from "react";
import type { Board, Card } from "../../src/app/operations/board.ts";
import { getJson } from "../api.ts";
import { Button } from "../components/button.tsx";
import { Empty } from "../components/empty.tsx";
import { issueKey, plural } from "../components/format.ts";
import { useBoard } from "../queries.ts";
import { Column } from "./column.tsx";
import { byLane, MAIN_LANES, matching, ownLabels, SIDE_LANES } from "./lanes.ts";
import { NO_FILTERS, Toolbar, useFilters } from "./toolbar.tsx";
import "./board-page.css";

const DEBOUNCE_MS = 200;

export function BoardPage({ onNewIssue }: { onNewIssue(): void }): ReactElement {
  const { data: board, error, refetch } = useBoard();
  const retry = <Button onClick={() => refetch()}>Try again</Button>;
  return (
    <div className="board">
      <h1 className="visually-hidden">Board</h1>
      {board && <Lanes board={board} onNewIssue={onNewIssue} />}
      {!board && error && (
        <Empty icon={TriangleAlert} title="The board could not be loaded" action={retry}>
          {error.message}
        </Empty>
      )}
    </div>
  );
}

function Lanes({ board, onNewIssue }: { board: Board; onNewIssue(): void }): ReactElement {
  const [filters, setFilters] = useFilters();
  const search = useOlderMatches(filters.q.trim(), board.cards);
  const cards = matching([...board.cards, ...search.older], filters);
  const lanes = byLane(cards);
  const filtered = Object.values(filters).some(Boolean);
  const running = cards.filter((card) => card.activity && !card.waiting).length;
  const column = (lane: (typeof MAIN_LANES | typeof SIDE_LANES)[number]): ReactElement => (
    <Column key={lane} lane={lane} cards={lanes.get(lane) ?? []} showRepo={board.repos.length > 1} />
  );
  const clear = <Button onClick={() => setFilters(NO_FILTERS)}>Clear search and filters</Button>;
  return (
    <>
      <Toolbar filters={filters} labels={ownLabels(board.cards)} repos={board.repos} onChange={setFilters}>
        {cards.length > 0 && `${plural(cards.length, "issue")}${filtered ? " found" : ""} · ${running} running`}
      </Toolbar>
      {search.error && (
        <p role="alert" className="error">
          Older issues could not be searched. {search.error.message}
        </p>
      )}
      <div className="main-lanes">{MAIN_LANES.map(column)}</div>
      <div className="side-lanes">{SIDE_LANES.filter((lane) => lanes.get(lane)?.length).map(column)}</div>
      {cards.length === 0 && filtered && search.done && (
        <Empty icon={SearchX} title="No issue matches" action={clear}>
          Search looks at the number, title and labels of every issue on record.
        </Empty>
      )}
      {cards.length === 0 && !filtered && (
        <Empty
          icon={SquareKanban}
          title="Nothing is under way"
          action={<Button onClick={onNewIssue}>File an issue</Button>}
        >
          An issue starts in Triage and moves to the right by itself. You are asked only when it takes a person.
        </Empty>
      )}
    </>
  );
}

/** The matches that are too old to be on the board. Those on it are live, so the board's copy wins. */
function useOlderMatches(q: string, shown: readonly Card[]): { older: Card[]; done: boolean; error: Error | null } {
  const [debounced, setDebounced] = useState(q);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(q), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [q]);
  const { data, error, isLoading, isPlaceholderData } = useQuery({
    queryKey: ["search", debounced],
    queryFn: ({ signal }) => getJson<{ cards: Card[] }>(`/api/search?${new URLSearchParams({ q: debounced })}`, signal),
    enabled: debounced !== "",
    placeholderData: (previous) => previous,
  });
  if (q === "") return { older: [], done: true, error: null };
  const known = new Set(shown.map(issueKey));
  const older = data?.cards.filter((card) => !known.has(issueKey(card))) ?? [];
  return { older, done: q === debounced && !isLoading && !isPlaceholderData, error };
}
