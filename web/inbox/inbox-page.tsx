import { CircleCheck, TriangleAlert } from "lucide-react";
import { type ReactElement, useState } from "react";
import { Link } from "wouter";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { Button } from "../components/button.tsx";
import { Empty } from "../components/empty.tsx";
import { issueKey, issuePath, plural } from "../components/format.ts";
import { RequestCard } from "../components/request-card.tsx";
import { useInbox, useSeveralRepos } from "../queries.ts";
import "./inbox-page.css";

const PAGE = 20;

export function InboxPage(): ReactElement {
  const { data, error, refetch } = useInbox();
  const [limit, setLimit] = useState(PAGE);
  const items = data?.items ?? [];
  return (
    <div className="page inbox">
      <div className="inbox-head">
        <h1>Inbox</h1>
        <p className="muted" aria-live="polite">
          {items.length > 0 && `${plural(items.length, "item")} waiting for you`}
        </p>
      </div>
      {!data && error && (
        <Empty
          icon={TriangleAlert}
          title="The inbox could not be loaded"
          action={<Button onClick={() => refetch()}>Try again</Button>}
        >
          {error.message}
        </Empty>
      )}
      {data && items.length === 0 && (
        <Empty icon={CircleCheck} title="Nothing needs you">
          Questions, approvals and issues that got stuck come here. Everything else moves by itself.
        </Empty>
      )}
      {items.slice(0, limit).map((item) => (
        <RequestCard
          key={item.holds_up === undefined ? issueKey(item) : `${issueKey(item)} ${item.for} ${item.detail}`}
          item={item}
          heading={<Heading item={item} />}
        />
      ))}
      {items.length > limit && (
        <Button onClick={() => setLimit(limit + PAGE)}>Show more ({items.length - limit} left)</Button>
      )}
    </div>
  );
}

function Heading({ item }: { item: InboxItem }): ReactElement {
  const severalRepos = useSeveralRepos();
  if (item.number === 0)
    return <h2 className="inbox-title">{severalRepos ? `${item.repo}: ${item.title}` : item.title}</h2>;
  const name = severalRepos ? issueKey(item) : `#${item.number}`;
  const others = (item.holds_up ?? 1) - 1;
  return (
    <h2 className="inbox-title">
      <Link href={issuePath(item)} data-issue-link>
        <span className="muted">{name}</span> {item.title}
      </Link>
      {others > 0 && <span className="muted"> and {others} more</span>}
    </h2>
  );
}
