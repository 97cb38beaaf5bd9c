import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useParams, useSearchParams } from "wouter";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { getJson } from "../api.ts";
import { Diff } from "../components/diff.tsx";
import { Empty } from "../components/empty.tsx";
import { issueKey, issuePath } from "../components/format.ts";
import { useBoard } from "../queries.ts";
import { usePageTitle } from "../shell/attention.ts";
import { Conversation, Description } from "./conversation.tsx";
import { Facts } from "./facts.tsx";
import { IssueActions } from "./issue-actions.tsx";
import { IssueHeader } from "./issue-header.tsx";
import { IssueRevert } from "./issue-revert.tsx";
import { Planning } from "./planning.tsx";
import { Timeline } from "./timeline.tsx";
import { Transcript } from "./transcript.tsx";
import { Verification } from "./verification.tsx";
import "./issue-page.css";

const TABS = ["Overview", "Timeline", "Transcript", "Changes"] as const;
/** The forge's checks and outsiders' comments change without a server event, so poll for them. */
const REFRESH_MS = 15_000;

export function IssuePage(): ReactNode {
  const number = Number(useParams().number);
  const [query] = useSearchParams();
  const repos = useBoard().data?.repos;
  const repo = query.get("repo") ?? repos?.[0]?.name ?? "";
  const { data: issue, error } = useQuery({
    queryKey: ["issue", repo, number],
    queryFn: ({ signal }) => getJson<IssueDetail>(`/api${issuePath({ repo, number })}`, signal),
    refetchInterval: ({ state }) => state.data?.card.finishedAt === null && REFRESH_MS,
  });

  usePageTitle(issue && `#${number} ${issue.card.title}`);

  if (issue) return <Issue key={issueKey(issue.card)} issue={issue} tab={query.get("tab")} />;
  if (!error) return <p className="page muted">Loading…</p>;
  return (
    <Empty icon={SearchX} title="This issue cannot be shown" action={<Link href="/">Back to the board</Link>}>
      {error.message}
    </Empty>
  );
}

function Issue({ issue, tab }: { issue: IssueDetail; tab: string | null }): ReactNode {
  const { card, explanation } = issue;
  const current = TABS.find((name) => name.toLowerCase() === tab) ?? "Overview";
  return (
    <div className="page issue">
      <IssueHeader issue={issue} />
      <IssueActions issue={issue} />
      <IssueRevert issue={issue} />
      <div className="issue-columns">
        <div className="issue-main">
          <nav aria-label="Views of the issue" className="issue-tabs">
            {TABS.map((name) => (
              <Link
                key={name}
                href={`${issuePath(card)}&tab=${name.toLowerCase()}`}
                aria-current={name === current ? "page" : undefined}
                replace
              >
                {name}
              </Link>
            ))}
          </nav>
          {current === "Overview" && (
            <>
              <Description issue={issue} />
              <Planning issue={issue} />
              <Verification issue={issue} />
              <Conversation issue={issue} />
            </>
          )}
          {current === "Timeline" && <Timeline story={explanation.story} />}
          {current === "Transcript" && <Transcript issue={issue} />}
          {current === "Changes" && <Diff issue={card} head={issue.head} />}
        </div>
        <div className="issue-side">
          <Facts issue={issue} />
        </div>
      </div>
    </div>
  );
}
