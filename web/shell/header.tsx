import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Keyboard, Pause, Play, Plus } from "lucide-react";
import { type ReactElement, type ReactNode, useEffect } from "react";
import { Link, useLocation } from "wouter";
import type { Board, Overview } from "../../src/app/operations/board.ts";
import { actionsFor, PROBLEM_TITLES } from "../../src/domain/people/holds.ts";
import { dayOf } from "../../src/domain/rules/spending.ts";
import { postJson } from "../api.ts";
import { Button } from "../components/button.tsx";
import { dollars, hasEndedRun, plural } from "../components/format.ts";
import type { Connection } from "../live.ts";
import { useBoard } from "../queries.ts";
import logo from "./logo.svg";
import "./header.css";

interface HeaderProps {
  overview: Overview | undefined;
  connection: Connection;
  onNewIssue(): void;
  onShortcuts(): void;
}

const CONNECTION_NAMES: Readonly<Record<Connection, string>> = {
  connecting: "Connecting",
  live: "Live",
  reconnecting: "Offline",
};

export function Header({ overview, connection, onNewIssue, onShortcuts }: HeaderProps): ReactElement {
  const waiting = inboxSize(useBoard().data);
  const [path] = useLocation();
  useEffect(() => {
    // An issue's page is named after the issue.
    if (!path.startsWith("/issues/")) document.title = waiting > 0 ? `(${waiting}) HydraFlow` : "HydraFlow";
  }, [waiting, path]);
  return (
    <header className="header">
      <span className="brand">
        <img src={logo} alt="" width={22} height={22} />
        <span className="wide-only">HydraFlow</span>
      </span>
      <nav aria-label="Pages">
        <Tab href="/">Board</Tab>
        <Tab href="/inbox">Inbox {waiting > 0 && <span className="tab-count">{waiting}</span>}</Tab>
        <Tab href="/report">Report</Tab>
      </nav>
      <div className="header-status">
        <span className="connection" data-state={connection}>
          {CONNECTION_NAMES[connection]}
        </span>
        {overview && <Spend overview={overview} />}
      </div>
      <div className="header-actions">
        <Button variant="quiet" className="shortcuts-button" aria-label="Keyboard shortcuts" onClick={onShortcuts}>
          <Keyboard size={16} />
        </Button>
        {overview && <PauseButton paused={overview.pauses.some(({ scope }) => scope === "all")} />}
        <Button variant="primary" onClick={onNewIssue}>
          <Plus size={15} /> <span className="wide-only">New issue</span>
        </Button>
      </div>
    </header>
  );
}

function Tab({ href, children }: { href: string; children: ReactNode }): ReactElement {
  const [path] = useLocation();
  return (
    <Link href={href} className="tab" aria-current={path === href ? "page" : undefined}>
      {children}
    </Link>
  );
}

function Spend({ overview: { spentTodayUsd, dailyBudgetUsd } }: { overview: Overview }): ReactElement {
  const dayStart = dayOf(Date.now()).start;
  const unpriced = useBoard().data?.cards.filter(
    (card) => card.updatedAt >= dayStart && (card.unpricedTokens > 0 || (card.costUsd === null && hasEndedRun(card))),
  ).length;
  const gap = unpriced ? ` Runs on ${plural(unpriced, "issue")} reported no cost.` : "";
  if (unpriced && spentTodayUsd === 0) return <span title={gap}>Today's cost is unknown</span>;
  return (
    <span className="spend" title={`What agents reported since midnight UTC.${gap}`}>
      <span>
        Today <strong>{`${unpriced ? "at least " : ""}${dollars(spentTodayUsd)}`}</strong> of {dollars(dailyBudgetUsd)}
      </span>
      <progress aria-label="Share of today's budget spent" value={spentTodayUsd} max={dailyBudgetUsd} />
    </span>
  );
}

function PauseButton({ paused }: { paused: boolean }): ReactElement {
  const client = useQueryClient();
  const toggle = useMutation({
    mutationFn: () => postJson(paused ? "/api/resume" : "/api/pause"),
    onSuccess: () => client.invalidateQueries({ queryKey: ["board"] }),
  });
  const Icon = paused ? Play : Pause;
  return (
    <>
      <Button onClick={() => toggle.isPending || toggle.mutate()} onBlur={() => toggle.isError && toggle.reset()}>
        <Icon size={14} /> <span className="wide-only">{paused ? "Resume all" : "Pause all"}</span>
      </Button>
      {toggle.error && (
        <p role="alert" className="header-error">
          {toggle.error.message}
        </p>
      )}
    </>
  );
}

/** A problem counts once, however many cards wait for it. */
function inboxSize(board: Board | undefined): number {
  const requests = board?.cards.filter(
    ({ waiting }) => waiting && actionsFor(waiting) && !(waiting.for in PROBLEM_TITLES),
  );
  return (requests?.length ?? 0) + (board?.overview.problems.length ?? 0);
}
