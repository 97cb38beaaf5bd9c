import { CirclePause, FileCog, type LucideIcon, TriangleAlert, Unplug } from "lucide-react";
import type { ReactElement } from "react";
import { Link } from "wouter";
import type { Overview } from "../../src/app/operations/board.ts";
import { PROBLEM_TITLES } from "../../src/domain/people/holds.ts";
import { oneLine } from "../../src/domain/text/format.ts";
import { CodeSpans } from "../components/code-spans.tsx";
import { dateTime } from "../components/format.ts";
import type { Connection } from "../live.ts";
import { useSeveralRepos } from "../queries.ts";
import "./banners.css";

/** Something that has stopped work. `text` gives its cause and the step that ends it. */
interface Stop {
  key: string;
  icon: LucideIcon;
  title: string;
  text: string;
  inInbox?: boolean;
}

const SHOWN_AT_ONCE = 4;
const RETRIED = "It is tried again, and clears by itself once that works.";

/** `step` is for a cause that may not name one. Past `length`, a cause only quotes a command's output. */
const KINDS: Readonly<Record<string, { step?: string; length?: number }>> = {
  error: { step: RETRIED },
  forge: { step: RETRIED },
  provider: { step: "To try it now, start `hydraflow run` again. With `agent.fallback` set, work goes on meanwhile." },
  mcp: { step: "To try it now, start `hydraflow run` again. Roles without this server go on." },
  setup: { length: 300 },
  base: { length: 300 },
};

const OFFLINE: Stop = {
  ...{ key: "offline", icon: Unplug, title: "Reconnecting…" },
  text: "What you see may be out of date. Check that HydraFlow is still running.",
};

const PAUSED: Stop = {
  ...{ key: "all", icon: CirclePause, title: "All work is paused." },
  text: "Runs under way finish. Nothing else starts or merges until you press Resume all.",
};

export function Banners({ overview, connection }: { overview?: Overview; connection: Connection }): ReactElement {
  const severalRepos = useSeveralRepos();
  const stops = [
    ...(connection === "reconnecting" ? [OFFLINE] : []),
    ...(overview ? stopsIn(overview, severalRepos) : []),
  ];
  const banners = stops.map(({ key, icon: Icon, title, text, inInbox }) => (
    <p key={key} className="banner">
      <Icon size={16} />
      <span>
        <strong>{title}</strong> <CodeSpans>{text}</CodeSpans> {inInbox && <Link href="/inbox">See the inbox</Link>}
      </span>
    </p>
  ));
  return (
    <div role="status">
      {banners.slice(0, SHOWN_AT_ONCE)}
      {banners.length > SHOWN_AT_ONCE && (
        <details className="more-banners">
          <summary>{banners.length - SHOWN_AT_ONCE} more</summary>
          {banners.slice(SHOWN_AT_ONCE)}
        </details>
      )}
    </div>
  );
}

function stopsIn({ pauses, problems, unusable, settingsWarning }: Overview, severalRepos: boolean): Stop[] {
  const ofProblems = problems
    .filter((problem) => !pauses.some(({ scope }) => scope === problem.scope))
    .map(({ scope, repo, for: kind, detail }) => ({
      ...{ key: scope, icon: TriangleAlert, inInbox: true },
      text: unusable.includes(repo) ? detail : explain(scope.startsWith("mcp:") ? "mcp" : kind, detail),
      title: `${severalRepos ? `${repo}: ` : ""}${PROBLEM_TITLES[kind]}.`,
    }));
  const ofSettings = settingsWarning ? [{ key: "settings", icon: FileCog, title: "", text: settingsWarning }] : [];
  return [...pauses.map(stopOfPause), ...ofSettings, ...ofProblems];
}

function stopOfPause({ scope, reason, until }: Overview["pauses"][number]): Stop {
  const [kind = "", ...rest] = scope.split(":");
  const titles: Readonly<Record<string, string>> = {
    // A provider is a kind of agent, followed by its program and a digest where it has a command of its own.
    provider: `Runs of ${rest[1] ?? rest[0]} are paused.`,
    mcp: `Roles with the MCP server ${rest.at(-1)} are paused in ${rest.slice(0, -1).join(":")}.`,
    setup: `Set-up fails in ${rest.join(":")}.`,
    budget: rest.length > 0 ? `${rest.join(":")} is paused by its budget.` : "Paused by the budget.",
  };
  const title = titles[kind];
  return title ? { key: scope, icon: CirclePause, title, text: explain(kind, reason, until) } : PAUSED;
}

function explain(kind: string, cause: string, until?: number): string {
  const { step, length = 700 } = KINDS[kind] ?? {};
  const sentence = oneLine(cause, length).replace(/(?<![.!?…])$/, ".");
  return [sentence, until && `Next try: ${dateTime(until)}.`, step].filter(Boolean).join(" ");
}
