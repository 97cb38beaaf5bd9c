import {
  Archive,
  CircleDashed,
  CircleParking,
  Code,
  Eye,
  GitMerge,
  Hand,
  Layers,
  type LucideIcon,
  Route,
} from "lucide-react";
import { type ReactElement, useState } from "react";
import type { Card } from "../../src/app/operations/board.ts";
import { type TrainStatus, trainOf } from "../../src/domain/text/train-text.ts";
import { Button } from "../components/button.tsx";
import { issueKey, STAGE_NAMES } from "../components/format.ts";
import { IssueCard } from "./issue-card.tsx";
import type { Lane } from "./lanes.ts";

const NAMES: Readonly<Record<Lane, string>> = { ...STAGE_NAMES, epic: "Epics", closed: "Closed" };

const ICONS: Readonly<Record<Lane, LucideIcon>> = {
  triage: CircleDashed,
  plan: Route,
  implement: Code,
  review: Eye,
  hitl: Hand,
  merged: GitMerge,
  epic: Layers,
  parked: CircleParking,
  closed: Archive,
};

/** Thousands of issues may be queued, so a column draws only the first few until asked. */
const INITIAL_CARDS = 12;
const MORE_CARDS = 48;

interface ColumnProps {
  lane: Lane;
  cards: readonly Card[];
  /** There may be more than these. */
  partial: boolean;
  showRepo: boolean;
  trains: readonly TrainStatus[];
}

export function Column({ lane, cards, partial, showRepo, trains }: ColumnProps): ReactElement {
  const [limit, setLimit] = useState(INITIAL_CARDS);
  const Icon = ICONS[lane];
  const hidden = cards.length - limit;
  return (
    <section className="column" aria-label={NAMES[lane]} data-lane={lane} data-empty={cards.length === 0}>
      <h2>
        <Icon size={15} /> {NAMES[lane]}{" "}
        <span className="column-count" title={partial ? "Older issues are left out. Search finds them." : undefined}>
          {cards.length.toLocaleString("en")}
          {partial && "+"}
        </span>
      </h2>
      <div className="column-cards">
        {cards.slice(0, limit).map((card) => (
          <IssueCard key={issueKey(card)} card={card} showRepo={showRepo} train={trainOf(trains, card)} />
        ))}
        {hidden > 0 && (
          <Button variant="quiet" onClick={() => setLimit(limit + MORE_CARDS)}>
            Show {hidden > MORE_CARDS ? `${MORE_CARDS} of ` : ""}
            {hidden.toLocaleString("en")} more
          </Button>
        )}
      </div>
    </section>
  );
}
