import { CirclePause, FileCog, TriangleAlert, Unplug } from "lucide-react";
import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Overview } from "../../src/app/operations/board.ts";
import { PROBLEM_TITLES } from "../../src/domain/people/holds.ts";
import { oneLine } from "../../src/domain/text/format.ts";
import { dateTime } from "../components/format.ts";
import type { Connection } from "../live.ts";
import { useSeveralRepos } from "../queries.ts";
import "./banners.css";

type Pause = Overview["pauses"][number];

export function Banners({ overview, connection }: { overview?: Overview; connection: Connection }): ReactElement {
  const { problems = [], pauses = [], settingsWarning } = overview ?? {};
  const withoutPause = problems.filter((problem) => !pauses.some(({ scope }) => scope === problem.scope));
  const severalRepos = useSeveralRepos();
  return (
    <div role="status">
      {connection === "reconnecting" && (
        <p className="banner">
          <Unplug size={16} />
          <span>
            <strong>Reconnecting…</strong> What you see may be out of date. Check that HydraFlow is still running.
          </span>
        </p>
      )}
      {withoutPause.map((problem) => (
        <p key={problem.scope} className="banner">
          <TriangleAlert size={16} />
          <span>
            <strong>{`${severalRepos ? `${problem.repo}: ` : ""}${PROBLEM_TITLES[problem.for]}.`}</strong>{" "}
            {oneLine(problem.detail, 300)} <Link href="/inbox">See the inbox</Link>
          </span>
        </p>
      ))}
      {settingsWarning && (
        <p className="banner">
          <FileCog size={16} />
          <span>{settingsWarning}</span>
        </p>
      )}
      {pauses.map((pause) => (
        <p key={pause.scope} className="banner">
          <CirclePause size={16} />
          <span>
            <strong>{headline(pause)}</strong> {explanation(pause)}
          </span>
        </p>
      ))}
    </div>
  );
}

function headline({ scope }: Pause): string {
  const [kind, ...rest] = scope.split(":");
  // A provider is a kind of agent, followed by its program and a digest where it has a command of its own.
  if (kind === "provider") return `Runs of ${rest[1] ?? rest[0]} are paused.`;
  if (kind === "setup") return `Set-up fails in ${rest.join(":")}.`;
  return kind === "budget" ? "Paused by the budget." : "All work is paused.";
}

function explanation({ scope, reason, until }: Pause): string {
  if (scope === "all") return "Runs under way finish. Nothing else starts or merges until you resume.";
  const why = oneLine(reason, 300).replace(/(?<![.!?…])$/, ".");
  return until === undefined ? why : `${why} Next try: ${dateTime(until)}.`;
}
