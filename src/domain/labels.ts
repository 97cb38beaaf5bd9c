import { STAGES, type Stage } from "./rules/stages.ts";

const SUFFIXES: Readonly<Record<Stage, string>> = {
  triage: "find",
  plan: "plan",
  implement: "ready",
  review: "review",
  hitl: "hitl",
  parked: "parked",
  epic: "epic",
  merged: "fixed",
};

/** Labels of the Python project's former stages. They are read as `plan`, and never created or applied. */
const RETIRED_SUFFIXES: readonly string[] = ["discover", "shape"];

/** Marks an issue that failure, not a question, sent to a person. */
export const ESCALATION_LABEL = "hitl-escalation";

export function stageLabel(prefix: string, stage: Stage): string {
  return `${prefix}-${SUFFIXES[stage]}`;
}

export function epicChildLabel(prefix: string): string {
  return `${prefix}-epic-child`;
}

/** Forges treat label names without regard to letter case. */
export function sameLabel(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export function hasLabel(labels: readonly string[], wanted: string): boolean {
  return labels.some((label) => sameLabel(label, wanted));
}

export function isRetiredLabel(prefix: string, label: string): boolean {
  return RETIRED_SUFFIXES.some((suffix) => sameLabel(label, `${prefix}-${suffix}`));
}

/** The stage that a label, current or retired, stands for. */
export function stageOfLabel(prefix: string, label: string): Stage | undefined {
  if (isRetiredLabel(prefix, label)) return "plan";
  return STAGES.find((stage) => sameLabel(label, stageLabel(prefix, stage)));
}

export function earliestStage(prefix: string, labels: readonly string[]): Stage | undefined {
  return STAGES.find((stage) => labels.some((label) => stageOfLabel(prefix, label) === stage));
}

export function distinctLabels(labels: readonly string[]): string[] {
  return labels.filter((label, index) => !hasLabel(labels.slice(0, index), label));
}
