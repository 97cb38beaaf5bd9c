import type { Role } from "../../domain/answers.ts";
import type { IssueRef } from "../../domain/issue.ts";
import type { Summary } from "../../domain/journal/summary.ts";
import { CAUSES } from "../../domain/people/holds.ts";
import { type Spend, spendIn, spendText } from "../../domain/rules/spending.ts";
import { checkedSince, placeInTrain, type TrainStatus, trainOf } from "../../domain/text/train-text.ts";
import { type Paint, painterFor, printableLine, widthOf } from "../terminal.ts";
import { table } from "./layout.ts";
import { duration, stageWord } from "./words.ts";

export interface IssueRow
  extends IssueRef,
    Spend,
    Pick<Summary, "title" | "adopted" | "reverting" | "state" | "stage" | "waiting" | "activity"> {
  /** `#7`, or `shop#7` among several repositories. */
  name: string;
}

const ACTIVITIES: Readonly<Record<string, string>> = {
  triage: "triaging",
  research: "researching",
  discover: "discovering",
  discover_check: "checking the brief",
  discover_expand: "widening discovery",
  shape: "shaping",
  shape_check: "checking the question",
  plan: "planning",
  plan_review: "reviewing the plan",
  implement: "implementing",
  review: "reviewing",
  setup: "running setup",
  check: "running the check",
  merge: "merging",
} satisfies Record<Role | "setup" | "check" | "merge", string>;

export function nameOf({ repo, number }: IssueRef, several: boolean): string {
  return `${several ? repo : ""}#${number}`;
}

export function titleOf({
  title,
  adopted,
  reverting,
}: Pick<Summary, "title" | "adopted"> & { reverting?: boolean }): string {
  return `${adopted ? "(pull request) " : ""}${reverting ? "(revert) " : ""}${printableLine(title)}`;
}

export function rowOf(summary: IssueRef & Summary, several: boolean): IssueRow {
  return { ...summary, name: nameOf(summary, several), ...spendIn(summary) };
}

export function isUnfinished({ state, stage }: IssueRow): boolean {
  return state === "open" && stage !== null && stage !== "merged";
}

/** A heading and one line for each issue, fitted to the stream. */
export function issueTable(
  issues: readonly IssueRow[],
  trains: readonly TrainStatus[],
  stream: NodeJS.WriteStream,
  now: number,
): string[] {
  const paint = painterFor(stream);
  const heading = ["ISSUE", "TITLE", "STAGE", "COST", issues.some(isUnfinished) ? "NOW" : ""];
  const rows = issues.map((issue) => [
    paint("bold", issue.name),
    titleOf(issue),
    stageWord(paint, issue.stage, issue.state),
    costCell(paint, issue),
    activityCell(paint, issue, trainOf(trains, issue), now),
  ]);
  return table([heading.map((word) => paint("dim", word)), ...rows], widthOf(stream) - 1);
}

function costCell(paint: Paint, cost: Spend): string {
  return cost.cost_usd === null && cost.unpriced_tokens === 0 ? paint("dim", spendText(cost)) : spendText(cost);
}

function activityCell(paint: Paint, issue: IssueRow, train: TrainStatus | undefined, now: number): string {
  const { activity, waiting } = issue;
  if (activity) return `${ACTIVITIES[activity.what] ?? activity.what} ${paint("dim", duration(now - activity.since))}`;
  if (train && waiting?.for === "train") {
    const since = checkedSince(train, issue.number);
    const place = placeInTrain(train, issue.number, 3);
    return since === undefined ? place : `${place} ${paint("dim", duration(now - since))}`;
  }
  if (waiting)
    return `${paint("yellow", `waits for ${CAUSES[waiting.for].waitsFor}:`)} ${printableLine(waiting.detail)}`;
  return isUnfinished(issue) ? paint("dim", "queued") : "";
}
