import { type ReactElement, useEffect, useState } from "react";
import { ago, dateTime, duration } from "./format.ts";

function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

/** A running clock. It is a component of its own so that a tick renders nothing else. */
export function Elapsed({ since }: { since: number }): ReactElement {
  return <span title={`Since ${dateTime(since)}`}>{duration(useNow(1000) - since)}</span>;
}

export function Ago({ at }: { at: number }): ReactElement {
  return (
    <time dateTime={new Date(at).toISOString()} title={dateTime(at)}>
      {ago(at, useNow(20_000))}
    </time>
  );
}
