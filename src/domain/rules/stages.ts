/** In pipeline order: of two stage labels with no history, the earlier wins. */
export const STAGES = ["triage", "plan", "implement", "review", "hitl", "parked", "epic", "merged"] as const;
export type Stage = (typeof STAGES)[number];

/** The stages in which agents work. */
export const WORK_STAGES = ["triage", "plan", "implement", "review"] as const;
export type WorkStage = (typeof WORK_STAGES)[number];

/** A stage, or one of the two places that have no label: closed unmerged by the pipeline, and outside it. */
export const PLACES = [...STAGES, "closed", "outside"] as const;
export type Place = (typeof PLACES)[number];

/** Every move that the pipeline may make by itself. People may move an issue anywhere. */
export const TRANSITIONS: Readonly<Record<Place, readonly Place[]>> = {
  triage: ["plan", "parked", "closed", "hitl", "merged"],
  plan: ["implement", "epic", "closed", "hitl", "merged"],
  implement: ["review", "plan", "hitl", "merged"],
  review: ["merged", "implement", "plan", "hitl"],
  hitl: ["triage", "plan", "implement", "review", "hitl", "epic", "merged"],
  parked: ["triage", "hitl", "merged"],
  epic: ["merged", "hitl"],
  merged: [],
  closed: [],
  outside: [],
};

export function assertTransition(from: Place, to: Place): void {
  if (!TRANSITIONS[from].includes(to)) throw new Error(`The pipeline may not move an issue from ${from} to ${to}.`);
}

export function isStage(place: string): place is Stage {
  return STAGES.some((stage) => stage === place);
}

export function isWorkStage(place: string): place is WorkStage {
  return WORK_STAGES.some((stage) => stage === place);
}
