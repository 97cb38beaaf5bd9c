import { SearchX, SquareKanban, TriangleAlert } from "lucide-react";
import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Board } from "../../src/app/operations/board.ts";
import { isExactMatch } from "../../src/domain/rules/search.ts";
import { Button } from "../components/button.tsx";
import { Empty } from "../components/empty.tsx";
import { issueKey, issuePath, plural, whereItIs } from "../components/format.ts";
import { Train } from "../components/train.tsx";
import { useBoard } from "../queries.ts";
import { usePageTitle } from "../shell/attention.ts";
import { Column } from "./column.tsx";
import { byLane, isFinished, isRunning, type Lane, MAIN_LANES, ownLabels, SIDE_LANES } from "./lanes.ts";
import { useMatches } from "./matches.ts";
import { NO_FILTERS, Toolbar, useFilters } from "./toolbar.tsx";
import "./board-page.css";

export function BoardPage({ onNewIssue }: { onNewIssue(): void }): ReactElement {
  const { data: board, error, refetch } = useBoard();
  usePageTitle();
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
  const { cards, omitted, done, error } = useMatches(board, filters);
  const lanes = byLane(cards, filters.q);
  const filtered = Object.values(filters).some(Boolean);
  const running = cards.filter((card) => isRunning(card, board.overview.trains)).length;
  const showRepo = board.repos.length > 1;
  const trains = board.overview.trains.filter(({ repo }) => !filters.repo || repo === filters.repo);
  const column = (lane: Lane): ReactElement => (
    <Column
      key={lane}
      lane={lane}
      cards={lanes.get(lane) ?? []}
      partial={omitted > 0 && isFinished(lane)}
      showRepo={showRepo}
      trains={trains}
    />
  );
  const count =
    omitted > 0 ? `First ${cards.length} of ${plural(cards.length + omitted, "issue")}` : plural(cards.length, "issue");
  const exact = cards.length > 1 ? cards.filter((card) => isExactMatch(filters.q, card)) : [];
  const clear = <Button onClick={() => setFilters(NO_FILTERS)}>Clear search and filters</Button>;
  return (
    <>
      <Toolbar filters={filters} labels={ownLabels(board.cards)} repos={board.repos} onChange={setFilters}>
        {!done
          ? "Searching…"
          : cards.length + omitted > 0 && `${count}${filtered ? " found" : ""} · ${running} running`}
      </Toolbar>
      {error && (
        <p role="alert" className="error">
          Older issues could not be searched. {error.message}
        </p>
      )}
      {exact.map((card) => (
        <p key={issueKey(card)} className="exact-match">
          <Link href={issuePath(card)} data-issue-link>
            {showRepo ? issueKey(card) : `#${card.number}`} {card.title}
          </Link>{" "}
          <span className="muted">{whereItIs(card)}</span>
        </p>
      ))}
      <div className="main-lanes">{MAIN_LANES.map(column)}</div>
      {trains.map((train) => (
        <Train key={`${train.repo} ${train.base}`} train={train} showRepo={showRepo} />
      ))}
      <div className="side-lanes">{SIDE_LANES.filter((lane) => lanes.get(lane)?.length).map(column)}</div>
      {cards.length === 0 && filtered && done && (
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
