import { Keyboard, Pause, Play, Plus } from "lucide-react";
import { type ReactElement, type ReactNode, useRef } from "react";
import { Link, useLocation } from "wouter";
import type { Overview } from "../../src/app/operations/board.ts";
import { ActionButton } from "../actions/action-button.tsx";
import { Outcome } from "../actions/outcome.tsx";
import { send, useAction } from "../actions/send.ts";
import { useSteady } from "../actions/steady.ts";
import { Button } from "../components/button.tsx";
import { dollars, plural } from "../components/format.ts";
import type { Connection } from "../live.ts";
import { useNeeds } from "./attention.ts";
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
  const waiting = useNeeds()?.length ?? 0;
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

function Spend({ overview }: { overview: Overview }): ReactElement {
  const { spentTodayUsd, dailyBudgetUsd, unpricedRunsToday: unpriced } = overview;
  const gap = unpriced ? ` ${plural(unpriced, "run")} reported no cost.` : "";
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

const ALL_WORK = "all-work";
const PAUSE = { label: "Pause all", icon: Pause, path: "/api/pause", success: "Paused." };
const RESUME = { label: "Resume all", icon: Play, path: "/api/resume", success: "Resumed." };

function PauseButton({ paused }: { paused: boolean }): ReactElement {
  const { label, icon: Icon, path, success } = paused ? RESUME : PAUSE;
  const action = useAction(ALL_WORK);
  const button = useRef<HTMLButtonElement>(null);
  const steady = useSteady(button, label);
  const press = (): void => send({ subject: ALL_WORK, path, body: {}, success, changes: [["board"]] });
  // Success shows for longer as the banner, and a failure is news only while the button would do the same again.
  const shown = action && (action.busy || (action.state !== "done" && action.path === path));
  return (
    <>
      <ActionButton ref={button} ready={steady && !action?.busy} onPress={press}>
        <Icon size={14} /> <span className="wide-only">{label}</span>
      </ActionButton>
      {shown && (
        <div className="header-outcome">
          <Outcome action={action} />
        </div>
      )}
    </>
  );
}
