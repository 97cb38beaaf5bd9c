import type { IssueState } from "../journal/state.ts";

/** What the pipeline needs a person for, unless a person stopped it themselves. `id` tells it from the next need. */
export function needOf({
  finishedAt,
  place,
  hold,
  wait,
  pass,
  hints,
}: IssueState): { id: string; detail: string } | undefined {
  if (finishedAt !== undefined) return undefined;
  if (hold) return hold.notice && hold.cause !== "abort" ? { id: hold.notice, detail: hold.detail } : undefined;
  if (place === "parked" && hints) return { id: `parked-${pass.start}`, detail: `It is parked: ${hints.reason}` };
  return wait?.for === "merge" || wait?.for === "setup"
    ? { id: `${wait.for}-${pass.start}`, detail: wait.detail }
    : undefined;
}
