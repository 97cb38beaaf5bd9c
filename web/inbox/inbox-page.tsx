import { Bell, CircleCheck, TriangleAlert } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { ActionButton } from "../actions/action-button.tsx";
import { useAction } from "../actions/send.ts";
import { Button } from "../components/button.tsx";
import { Empty } from "../components/empty.tsx";
import { issueKey, issuePath } from "../components/format.ts";
import { useInbox, useSeveralRepos } from "../queries.ts";
import { RequestCard } from "../request/request-card.tsx";
import { notificationPermission, usePageTitle } from "../shell/attention.ts";
import { type KeptCard, useKeptCards } from "./kept-cards.ts";
import { UnsentText } from "./unsent-text.tsx";
import "./inbox-page.css";

const PAGE = 20;

export function InboxPage(): ReactElement {
  const { data, error, refetch } = useInbox();
  const { cards, clearClosed } = useKeptCards(data?.items);
  const [limit, setLimit] = useState(PAGE);
  const waiting = cards.filter(({ open }) => open).length;
  const left = cards.slice(limit).filter(({ open }) => open).length;
  usePageTitle();
  return (
    <div className="page inbox">
      <div className="inbox-head">
        <h1>Inbox</h1>
        <p className="muted" aria-live="polite">
          {data ? waiting > 0 && `${waiting} waiting` : !error && "Loading…"}
        </p>
        <ActionButton variant="quiet" ready={cards.length > waiting} onPress={clearClosed}>
          Clear finished
        </ActionButton>
      </div>
      {cards.slice(0, limit).map((card) => (
        <InboxCard key={card.key} card={card} />
      ))}
      {left > 0 && <Button onClick={() => setLimit(limit + PAGE)}>Show more ({left} left)</Button>}
      {error && (
        <Empty
          icon={TriangleAlert}
          title="The inbox could not be loaded"
          action={<Button onClick={() => refetch()}>Try again</Button>}
        >
          {error.message}
        </Empty>
      )}
      {data && !error && waiting === 0 && (
        <Empty icon={CircleCheck} title="Nothing needs you">
          Questions, approvals and issues that got stuck come here. Everything else moves by itself.
        </Empty>
      )}
      {data && <UnsentText except={cards.flatMap(({ item }) => (item.buttons.length > 0 ? issueKey(item) : []))} />}
      {data && <NotifyButton />}
    </div>
  );
}

function InboxCard({ card: { item, open } }: { card: KeptCard }): ReactElement {
  const action = useAction(issueKey(item), item.request_id);
  return <RequestCard item={item} offer={item} open={open} action={action} heading={<Heading item={item} />} />;
}

function NotifyButton(): ReactNode {
  const [permission, setPermission] = useState(notificationPermission);
  if (permission !== "default") return null;
  return (
    <Button variant="quiet" onClick={() => Notification.requestPermission().then(setPermission)}>
      <Bell size={14} /> Notify me when this tab is in the background
    </Button>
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
