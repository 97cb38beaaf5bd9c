import { Compass, KeyRound } from "lucide-react";
import { lazy, type ReactElement, Suspense, useEffect, useRef, useState } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { ApiError } from "../api.ts";
import { BoardPage } from "../board/board-page.tsx";
import { Empty } from "../components/empty.tsx";
import { useLiveConnection } from "../live.ts";
import { useBoard } from "../queries.ts";
import { useNotifications } from "./attention.ts";
import { Banners } from "./banners.tsx";
import { Header } from "./header.tsx";
import { NewIssueDialog } from "./new-issue-dialog.tsx";
import { PageBoundary } from "./page-boundary.tsx";
import { ShortcutsDialog, useShortcuts } from "./shortcuts.tsx";
import "./app.css";

const InboxPage = lazy(async () => ({ default: (await import("../inbox/inbox-page.tsx")).InboxPage }));
const IssuePage = lazy(async () => ({ default: (await import("../issue/issue-page.tsx")).IssuePage }));
const ReportPage = lazy(async () => ({ default: (await import("../report/report-page.tsx")).ReportPage }));

export function App(): ReactElement {
  const connection = useLiveConnection();
  const { data: board, error } = useBoard();
  const [path] = useLocation();
  const [dialog, setDialog] = useState<"new-issue" | "shortcuts">();
  const newIssue = (): void => setDialog("new-issue");
  const showShortcuts = (): void => setDialog("shortcuts");
  const closeDialog = (): void => setDialog(undefined);
  useShortcuts({ newIssue, showShortcuts });
  useNotifications();

  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    // As after a real page load, reading starts again from the top.
    main.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, [path]);

  if (error instanceof ApiError && error.status === 401) return <SignedOut />;
  return (
    <>
      <a className="skip-link" href="#main">
        Skip to content
      </a>
      <Header overview={board?.overview} connection={connection} onNewIssue={newIssue} onShortcuts={showShortcuts} />
      <main id="main" ref={main} tabIndex={-1}>
        <Banners overview={board?.overview} connection={connection} />
        <PageBoundary key={path}>
          <Suspense>
            <Switch>
              <Route path="/">
                <BoardPage onNewIssue={newIssue} />
              </Route>
              <Route path="/inbox">
                <InboxPage />
              </Route>
              <Route path="/issues/:number">
                <IssuePage />
              </Route>
              <Route path="/report">
                <ReportPage />
              </Route>
              <Route>
                <Empty icon={Compass} title="There is no such page" action={<Link href="/">Go to the board</Link>} />
              </Route>
            </Switch>
          </Suspense>
        </PageBoundary>
      </main>
      <NewIssueDialog open={dialog === "new-issue"} repos={board?.repos ?? []} onClose={closeDialog} />
      <ShortcutsDialog open={dialog === "shortcuts"} onClose={closeDialog} />
    </>
  );
}

function SignedOut(): ReactElement {
  return (
    <main className="signed-out">
      <h1 className="visually-hidden">HydraFlow</h1>
      <Empty icon={KeyRound} title="This browser is not signed in">
        Open the link that <code>hydraflow run</code> printed when it started. It ends in <code>?token=…</code> and
        signs this browser in.
      </Empty>
    </main>
  );
}
