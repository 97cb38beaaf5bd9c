import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowUp } from "lucide-react";
import { memo, type ReactNode, type UIEvent, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { withoutControls } from "../../src/domain/text/commit-message.ts";
import { oneLine } from "../../src/domain/text/format.ts";
import type { StoredLine } from "../../src/ports/store.ts";
import { getJson } from "../api.ts";
import { Button } from "../components/button.tsx";
import { Empty } from "../components/empty.tsx";
import { issuePath } from "../components/format.ts";
import "./transcript.css";

const POLL_MS = 700;
/** The most lines that are on the page at once. */
const WINDOW = 400;
const FOLD_CHARACTERS = 1200;
const NEAR_END_PIXELS = 24;
const ENDINGS = { answer: "finished", failed: "failed", unavailable: "could not run", stopped: "stopped" };

export function Transcript({ issue: { card, runs } }: { issue: IssueDetail }): ReactNode {
  const latest = runs.at(-1);
  const live = latest !== undefined && !latest.end && card.activity !== null;
  const { data, error } = useLines(card, live);
  // With no run picked, show the latest. Scrolling up picks the run, so that the next does not take its place.
  const [picked, setPicked] = useState<number>();
  if (!latest) return <Empty title="No agent has run yet">What agents say and do shows here as it happens.</Empty>;

  const { run, agent } = runs.find((candidate) => candidate.run === picked) ?? latest;
  return (
    <div className="transcript">
      <div className="transcript-bar">
        <select
          aria-label="Run"
          value={run}
          onChange={({ target }) => setPicked(Number(target.value) === latest.run ? undefined : Number(target.value))}
        >
          {runs.map(({ run, role, end }) => (
            <option key={run} value={run}>
              Run {run} · {role} · {end ? ENDINGS[end.result] : live && run === latest.run ? "running" : "interrupted"}
            </option>
          ))}
        </select>
        <span className="muted">Agent: {agent}</span>
        {live && run === latest.run && <span className="transcript-live">Live</span>}
        {run !== latest.run && (
          <Button variant="quiet" onClick={() => setPicked(undefined)}>
            Go to the latest run
          </Button>
        )}
      </div>
      {error && <p role="alert">{error.message}</p>}
      <Lines
        key={run}
        lines={data?.filter((line) => line.run === run)}
        onScrolled={(atEnd) => setPicked(atEnd && run === latest.run ? undefined : run)}
      />
    </div>
  );
}

/** Fetches only new lines. Its query key extends the issue's, so the end of a run also fetches the last lines. */
function useLines(issue: IssueDetail["card"], live: boolean): UseQueryResult<readonly StoredLine[]> {
  return useQuery({
    queryKey: ["issue", issue.repo, issue.number, "transcript"],
    refetchInterval: live && POLL_MS,
    structuralSharing: false,
    staleTime: 0,
    queryFn: async ({ client, queryKey, signal }) => {
      let known = client.getQueryData<readonly StoredLine[]>(queryKey) ?? [];
      for (;;) {
        const path = `/api${issuePath(issue, "/transcript")}&after=${known.at(-1)?.id ?? 0}`;
        const { lines } = await getJson<{ lines: StoredLine[] }>(path, signal);
        if (lines.length === 0) return known;
        known = known.concat(lines);
      }
    },
  });
}

interface LinesProps {
  lines: readonly StoredLine[] | undefined;
  onScrolled(atEnd: boolean): void;
}

function Lines({ lines, onScrolled }: LinesProps): ReactNode {
  const pane = useRef<HTMLDivElement>(null);
  // Where the window starts while the reader has scrolled away. Unset, it follows the end.
  const [pinnedStart, setPinnedStart] = useState<number>();
  const total = lines?.length ?? 0;
  const lastStart = Math.max(0, total - WINDOW);
  const start = pinnedStart ?? lastStart;

  useLayoutEffect(() => {
    if (pinnedStart === undefined && total > 0) pane.current?.scrollTo({ top: pane.current.scrollHeight });
  }, [pinnedStart, total]);
  const onScroll = ({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: UIEvent): void => {
    const atEnd = start === lastStart && scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
    setPinnedStart(atEnd ? undefined : start);
    onScrolled(atEnd);
  };
  const jumpToStart = (): void => {
    flushSync(() => setPinnedStart(0));
    pane.current?.scrollTo({ top: 0 });
  };
  const moveWindow = (next: number): void => {
    setPinnedStart(Math.min(Math.max(0, next), lastStart));
    // The browser then keeps the line in view where it is, as others are added around it.
    pane.current?.scrollBy({ top: next < start ? 60 : -60 });
  };

  return (
    <div className="transcript-frame">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a pane that scrolls must be reachable by keyboard. */}
      <div ref={pane} role="log" aria-live="off" aria-label="Transcript" tabIndex={0} onScroll={onScroll}>
        {start > 0 && <Button onClick={() => moveWindow(start - WINDOW / 2)}>Earlier lines ({start})</Button>}
        {total === 0 && <p className="muted">{lines ? "Nothing printed so far." : "Loading…"}</p>}
        {lines?.slice(start, start + WINDOW).map((line) => (
          <Line key={line.id} {...line} />
        ))}
        {start < lastStart && (
          <Button onClick={() => moveWindow(start + WINDOW / 2)}>Later lines ({lastStart - start})</Button>
        )}
      </div>
      <Button onClick={jumpToStart}>
        <ArrowUp size={14} /> Jump to the start
      </Button>{" "}
      <Button onClick={() => setPinnedStart(undefined)}>
        <ArrowDown size={14} /> Jump to the end
      </Button>
    </div>
  );
}

const Line = memo(({ kind, text: printed }: StoredLine): ReactNode => {
  const text = withoutControls(printed);
  const [open, setOpen] = useState(false);
  const folded = kind === "prompt" || text.length > FOLD_CHARACTERS;
  return (
    <div className="transcript-line" data-kind={kind}>
      <span>{kind === "text" ? "agent" : kind}</span>
      {folded ? (
        <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary>{oneLine(text.slice(0, FOLD_CHARACTERS), 90)}</summary>
          {open && <pre>{text}</pre>}
        </details>
      ) : (
        <pre>{text}</pre>
      )}
    </div>
  );
});
