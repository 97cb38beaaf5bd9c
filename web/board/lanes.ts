import type { Card } from "../../src/app/operations/board.ts";
import { exactFirst, matcherFor } from "../../src/domain/rules/search.ts";
import type { Stage } from "../../src/domain/rules/stages.ts";
import { checkedSince, type TrainStatus, trainOf } from "../../src/domain/text/train-text.ts";

export const MAIN_LANES = ["triage", "plan", "implement", "review", "hitl", "merged"] as const;
/** Shown below the main lanes, and only when they have cards. */
export const SIDE_LANES = ["epic", "parked", "closed"] as const;
export type Lane = Stage | "closed";

export interface Filters {
  q: string;
  /** `running`, `waiting`, or empty for all. */
  show: string;
  label: string;
  repo: string;
}

export function laneOf({ stage, state }: Card): Lane {
  if (stage === "merged") return stage;
  return state === "closed" || stage === null ? "closed" : stage;
}

/** An issue whose merge train is being checked waits on record, but the check is its own too. */
export function isRunning(card: Card, trains: readonly TrainStatus[]): boolean {
  if (card.waiting?.for === "train") return checkedSince(trainOf(trains, card), card.number) !== undefined;
  return card.activity !== null && !card.waiting;
}

export function matching(
  cards: readonly Card[],
  { show, repo, ...search }: Filters,
  trains: readonly TrainStatus[],
): Card[] {
  const matches = matcherFor(search);
  return cards.filter(
    (card) =>
      (!repo || card.repo === repo) &&
      (show !== "running" || isRunning(card, trains)) &&
      (show !== "waiting" || (card.waiting && !isRunning(card, trains))) &&
      matches(card),
  );
}

export function isFinished(lane: Lane): boolean {
  return lane === "merged" || lane === "closed";
}

/** The issue that `q` names comes first. Then what is running, and the oldest; of finished issues, the latest. */
export function byLane(cards: readonly Card[], q: string): Map<Lane, Card[]> {
  const lanes = new Map<Lane, Card[]>([...MAIN_LANES, ...SIDE_LANES].map((lane) => [lane, []]));
  for (const card of cards) lanes.get(laneOf(card))?.push(card);
  for (const [lane, members] of lanes) {
    members.sort(isFinished(lane) ? latestFirst : busyFirst);
    if (q !== "") members.sort(exactFirst(q));
  }
  return lanes;
}

function busyFirst(one: Card, other: Card): number {
  return Number(other.activity !== null) - Number(one.activity !== null) || one.number - other.number;
}

function latestFirst(one: Card, other: Card): number {
  return (other.finishedAt ?? other.updatedAt) - (one.finishedAt ?? one.updatedAt);
}

const PIPELINE_LABEL = /-(find|plan|ready|review|hitl|parked|epic|fixed|epic-child)$/i;

/** The labels worth filtering by: a stage's label would only repeat its column. */
export function ownLabels(cards: readonly Card[]): string[] {
  return [...new Set(cards.flatMap((card) => card.labels))].filter((label) => !PIPELINE_LABEL.test(label)).sort();
}
