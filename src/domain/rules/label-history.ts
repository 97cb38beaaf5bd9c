import type { HistoryEntry, Issue } from "../issue.ts";
import type { IssueState } from "../journal/state.ts";
import { earliestStage, hasLabel, isRetiredLabel, sameLabel, stageLabel, stageOfLabel } from "../labels.ts";
import { isStage, type Place, type Stage } from "./stages.ts";

type LabelChange = Extract<HistoryEntry, { label: string }>;

export interface PersonsMove {
  to: Stage | "outside";
  by: string;
  at: number;
  retired: boolean;
}

export function unreadChanges(state: IssueState, issue: Issue): readonly HistoryEntry[] {
  return issue.history.filter((change) => change.id > state.forge.cursor);
}

/**
 * Whether the read contradicts what is known. Replaying the unread history on the last confirmed state must give
 * the labels and state that the forge shows; otherwise one of the two lags behind, and neither decides anything.
 */
export function isStale(state: IssueState, issue: Issue, prefix: string): boolean {
  if ((issue.history.at(-1)?.id ?? 0) < state.forge.cursor) return true;
  let { open, labels } = state;
  for (const change of unreadChanges(state, issue)) {
    if ("label" in change) {
      const others = labels.filter((label) => !sameLabel(label, change.label));
      labels = change.kind === "labelled" ? [...others, change.label] : others;
    } else {
      open = change.kind === "reopened";
    }
  }
  const differs = [...labels, ...issue.labels].some(
    (label) => stageOfLabel(prefix, label) !== undefined && hasLabel(labels, label) !== hasLabel(issue.labels, label),
  );
  return differs || open !== (issue.state === "open");
}

/** Where a person has moved the issue since it was last read: any label change that no journalled move explains. */
export function personsMove(state: IssueState, issue: Issue, prefix: string): PersonsMove | undefined {
  const changes = unreadChanges(state, issue).filter(
    (change): change is LabelChange => "label" in change && stageOfLabel(prefix, change.label) !== undefined,
  );
  const find = (kind: LabelChange["kind"], place: Place | undefined): LabelChange | undefined =>
    place !== undefined && isStage(place)
      ? changes.find((change) => change.kind === kind && sameLabel(change.label, stageLabel(prefix, place)))
      : undefined;
  const arrival = (labels: readonly string[], by: string, at = issue.updatedAt): PersonsMove | undefined => {
    const to = earliestStage(prefix, labels) ?? "outside";
    const retired = to === "plan" && labels.some((label) => isRetiredLabel(prefix, label));
    return to === state.place && !retired ? undefined : { to, by, at, retired };
  };

  const ours = state.stay.movedFrom === undefined ? undefined : find("labelled", state.place);
  const isLate = ({ label, actor, at }: LabelChange): boolean =>
    state.forge.lateLabels.some((late) => sameLabel(late.label, label) && late.by === actor && at < late.until);
  const added = changes.filter(
    (change) =>
      change.kind === "labelled" && change !== ours && !isLate(change) && hasLabel(issue.labels, change.label),
  );
  const latest = added.at(-1);
  if (latest) {
    const together = added.filter((change) => change.at === latest.at && change.actor === latest.actor);
    return arrival(
      together.map((change) => change.label),
      latest.actor,
      latest.at,
    );
  }

  if (!isStage(state.place)) {
    // A label with no history at all, as on an imported issue, is taken to be its author's.
    const unexplained = issue.labels.filter((label) => !hasLabel(state.labels, label));
    return earliestStage(prefix, unexplained) ? arrival(unexplained, issue.author) : undefined;
  }

  // The pipeline adds the new label before it removes the old, so the other order is a person's doing.
  const present = hasLabel(issue.labels, stageLabel(prefix, state.place));
  const left = find("unlabelled", state.stay.movedFrom);
  if (left && (ours ? left.id < ours.id : !present))
    return { to: "outside", by: left.actor, at: left.at, retired: false };

  const removed = find("unlabelled", state.place);
  if (present || (state.stay.forgeBehind && !removed)) return undefined;
  return arrival(issue.labels, removed?.actor ?? issue.author);
}
