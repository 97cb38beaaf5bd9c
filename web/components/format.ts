import type { Card } from "../../src/app/operations/board.ts";
import type { Role } from "../../src/domain/answers.ts";
import type { IssueRef } from "../../src/domain/issue.ts";
import { CAUSES } from "../../src/domain/people/holds.ts";
import type { Stage } from "../../src/domain/rules/stages.ts";

export { keyOf as issueKey } from "../../src/domain/issue.ts";
export { dollars, spendIn, spendText } from "../../src/domain/rules/spending.ts";
export { plural } from "../../src/domain/text/format.ts";

export const STAGE_NAMES: Readonly<Record<Stage, string>> = {
  triage: "Triage",
  plan: "Plan",
  implement: "Implement",
  review: "Review",
  hitl: "Needs you",
  parked: "Parked",
  epic: "Epic",
  merged: "Merged",
};

const ACTIVITY_NAMES: Readonly<Record<string, string>> = {
  triage: "Triaging",
  research: "Researching the code",
  discover: "Discovery",
  discover_check: "Checking the brief",
  discover_expand: "Widening discovery",
  shape: "Shaping options",
  shape_check: "Checking the options",
  plan: "Planning",
  plan_review: "Reviewing the plan",
  implement: "Implementing",
  review: "Reviewing",
  setup: "Setting up",
  check: "Running checks",
  merge: "Merging",
} satisfies Record<Role | "setup" | "check" | "merge", string>;

export function activityName(what: string): string {
  return ACTIVITY_NAMES[what] ?? what;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** In a word or two, such as "Implementing" or "Merged". */
export function whereItIs({ stage, state, waiting, activity }: Card): string {
  if (stage === "merged") return STAGE_NAMES.merged;
  if (state === "closed" || stage === null) return state === "closed" ? "Closed" : "Not in the pipeline";
  if (waiting) return `Waits for ${CAUSES[waiting.for].waitsFor}`;
  return activity ? activityName(activity.what) : `Queued for ${stage}`;
}

/** "42s", "3m 07s", "2h 05m" or "3d 4h". */
export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m ${String(seconds % 60).padStart(2, "0")}s`;
  if (hours < 24) return `${hours}h ${String(minutes % 60).padStart(2, "0")}m`;
  return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** "just now", "5m ago", "2h ago" or "3d ago". */
export function ago(at: number, now: number): string {
  return now - at < 60_000 ? "just now" : `${duration(now - at).split(" ")[0]} ago`;
}

export function dateTime(at: number): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** Until a run has ended there is no cost to tell, known or not. */
export function hasEndedRun({ runs, activity, costUsd }: Card): boolean {
  return costUsd !== null || runs > (activity ? 1 : 0);
}

/** The issue's page. With `/api` in front and a `rest` such as `/diff`, its data. */
export function issuePath({ repo, number }: IssueRef, rest = ""): string {
  return `/issues/${number}${rest}?${new URLSearchParams({ repo })}`;
}

/** Keys by position, for lists that have no ids and are never reordered. */
export function keyed<T>(items: readonly T[]): [number, T][] {
  return [...items.entries()];
}
