import { GitPullRequest, Undo2 } from "lucide-react";
import { memo, type ReactElement } from "react";
import { Link } from "wouter";
import type { Card } from "../../src/app/operations/board.ts";
import { checkedSince, placeInTrain, type TrainStatus } from "../../src/domain/text/train-text.ts";
import { Badge } from "../components/badge.tsx";
import {
  activityName,
  capitalised,
  duration,
  hasEndedRun,
  issueKey,
  issuePath,
  spendIn,
  spendText,
} from "../components/format.ts";
import { Ago, Elapsed } from "../components/time.tsx";
import { WaitBadge } from "../components/wait-badge.tsx";
import { laneOf } from "./lanes.ts";
import "./issue-card.css";

interface IssueCardProps {
  card: Card;
  showRepo: boolean;
  /** The merge train, while the issue is in line for it. */
  train?: TrainStatus;
}

export const IssueCard = memo(function IssueCard({ card, showRepo, train }: IssueCardProps): ReactElement {
  const cost = spendText(spendIn(card));
  return (
    <article className="issue-card">
      <p className="issue-card-meta">
        <span>{showRepo ? issueKey(card) : `#${card.number}`}</span>
        {card.parent !== null && <span>· epic #{card.parent}</span>}
        {card.reverting && (
          <Badge tone="warning">
            <Undo2 size={12} /> Revert
          </Badge>
        )}
        {card.adopted && (
          <span className="issue-card-pull">
            <GitPullRequest size={12} /> Adopted
          </span>
        )}
        {card.pullRequest !== null && !card.adopted && (
          <span className="issue-card-pull" title={`Pull request ${card.pullRequest}`}>
            <GitPullRequest size={12} /> <span className="visually-hidden">Pull request</span> {card.pullRequest}
          </span>
        )}
      </p>
      <h3>
        <Link href={issuePath(card)} title={card.waiting?.detail ?? card.title} data-issue-link>
          {card.title}
        </Link>
      </h3>
      <Step card={card} train={train} />
      <p className="issue-card-meta issue-card-foot">
        <Time card={card} train={train} />
        {hasEndedRun(card) && <span>{cost === "unknown" ? "cost unknown" : cost}</span>}
      </p>
    </article>
  );
});

function Step({ card, train }: Omit<IssueCardProps, "showRepo">): ReactElement {
  const { activity, waiting, children } = card;
  const lane = laneOf(card);
  if (lane === "merged") {
    return <p className="issue-card-meta">Took {duration((card.finishedAt ?? card.updatedAt) - card.startedAt)}</p>;
  }
  if (lane === "closed") {
    return <p className="issue-card-meta">{card.state === "closed" ? "Not merged" : "Taken out of the pipeline"}</p>;
  }
  if (waiting?.for === "children" && children.length > 0) {
    const merged = children.filter((child) => child.state === "merged").length;
    return (
      <p className="issue-card-meta">
        <progress aria-label="Children merged" value={merged} max={children.length} /> {merged} of {children.length}{" "}
        merged
      </p>
    );
  }
  if (train && waiting?.for === "train") {
    const place = capitalised(placeInTrain(train, card.number, 3));
    if (checkedSince(train, card.number) !== undefined) return <p className="issue-card-activity">{place}</p>;
    return (
      <p>
        <Badge>{place}</Badge>
      </p>
    );
  }
  if (waiting) {
    return (
      <p>
        <WaitBadge cause={waiting.for} />
      </p>
    );
  }
  if (!activity) return <p className="issue-card-meta">Queued</p>;
  return <p className="issue-card-activity">{activityName(activity.what)}</p>;
}

function Time({ card, train }: Omit<IssueCardProps, "showRepo">): ReactElement {
  const since = card.waiting ? checkedSince(train, card.number) : card.activity?.since;
  if (since !== undefined) return <Elapsed since={since} />;
  return <Ago at={card.finishedAt ?? card.updatedAt} />;
}
