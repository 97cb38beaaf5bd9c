import type { ReactElement, ReactNode } from "react";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { CAUSES, messageToShow } from "../../src/domain/people/holds.ts";
import type { SentAction } from "../actions/send.ts";
import { Badge } from "../components/badge.tsx";
import { Markdown } from "../components/markdown.tsx";
import { WaitBadge } from "../components/wait-badge.tsx";
import { ChangePreview } from "./change-preview.tsx";
import type { Offer } from "./comment-action.ts";
import { IssueForm } from "./issue-form.tsx";
import { Suspect } from "./suspect.tsx";
import "./request-card.css";

interface RequestCardProps {
  /** Null on the page of an issue that waits for nobody. */
  item: InboxItem | null;
  offer: Offer;
  /** False once the offer no longer stands. The card then stays as it was, and takes no action. */
  open: boolean;
  action: SentAction | undefined;
  /** Names the issue, where the page around it does not. */
  heading?: ReactNode;
}

/** What an issue asks of a person, and all the ways to act on it. */
export function RequestCard({ item, heading, ...form }: RequestCardProps): ReactElement {
  return (
    <article className="request" data-open={form.open}>
      {item && (
        <>
          <header className="request-head">
            {heading}
            {heading && item.adopted && <Badge>Pull request</Badge>}
            {heading && item.reverting && <Badge tone="warning">Revert</Badge>}
            <WaitBadge cause={item.for} />
          </header>
          <div className={item.question ? "request-question" : undefined}>
            <Markdown>{textOf(item)}</Markdown>
          </div>
          {item.change && <ChangePreview issue={item} change={item.change} />}
          {item.suspects?.map((suspect) => (
            <Suspect key={suspect.number} repo={item.repo} suspect={suspect} open={form.open} />
          ))}
        </>
      )}
      <IssueForm {...form} options={item?.question?.options} />
    </article>
  );
}

/** The comment that asked, less what is only for the forge: the mention that opens it, and the directives to type. */
function textOf(item: InboxItem): string {
  if (item.question) return item.question.text;
  const row = CAUSES[item.for];
  const howToGoOn = "howToGoOn" in row ? row.howToGoOn : "";
  return (
    messageToShow(item)
      ?.replace(/^@\S+ /, "")
      .replace(howToGoOn, "") ?? item.detail
  );
}
