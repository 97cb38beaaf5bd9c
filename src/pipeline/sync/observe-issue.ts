import type { Issue } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import { awaitsRead } from "../../domain/journal/fold.ts";
import { type IssueState, isEdited } from "../../domain/journal/state.ts";
import type { Response } from "../../domain/journal/values.ts";
import { holdRow } from "../../domain/people/holds.ts";
import { type PersonsMove, personsMove, unreadChanges } from "../../domain/rules/label-history.ts";
import { isWorkStage } from "../../domain/rules/stages.ts";
import { isTrustedBot } from "../../domain/settings.ts";
import type { Pipeline } from "../pipeline.ts";
import { hasTrustedAuthor, mayStartWork } from "./trust.ts";

/** What people have done to the issue's text, labels and state since it was last read. */
export async function issueEvents(pipeline: Pipeline, state: IssueState, issue: Issue): Promise<Event[]> {
  const open = issue.state === "open";
  const claimed = forPullRequest(personsMove(state, issue, pipeline.settings.label_prefix), issue);
  // Anyone who can set labels may stop work. An issue template lets anyone at all apply one.
  const starts = claimed && (isWorkStage(claimed.to) || state.place === "outside");
  // Adoption has already judged the label that hands a pull request over.
  const isHandOver = issue.isPullRequest && state.revision === 0;
  const move = starts && !isHandOver && !(await mayStartWork(pipeline, claimed.by)) ? undefined : claimed;
  if (!move && state.revision === 0) return [];

  const events = await textEvents(pipeline, state, issue, move);
  // A revert reopens the issue itself, and journals that before it reads it back.
  const isOurs = state.change.revert !== undefined && state.open;
  const reopening = isOurs ? undefined : unreadChanges(state, issue).findLast((change) => change.kind === "reopened");
  const reopenedBy = reopening && (await mayStartWork(pipeline, reopening.actor)) ? reopening.actor : undefined;
  if (reopenedBy) events.push({ type: "reopened", actor: reopenedBy });
  if (move && isHandOver && isTrustedBot(pipeline.settings, move.by)) {
    // With no `by`, since requests mention whoever that is, and some bots take a mention for a command.
    events.push({ type: "moved", to: move.to, reason: `${move.by} labelled it.` });
  } else if (move) events.push(...moveEvents(state, move));
  else if (reopenedBy && open && state.place === "closed") {
    events.push({ type: "moved", to: "plan", by: reopenedBy, reason: "A reopened issue is planned." });
  }

  const cursor = Math.max(state.forge.cursor, issue.history.at(-1)?.id ?? 0);
  const sameLabels = issue.labels.toSorted().join("\n") === state.labels.toSorted().join("\n");
  const news = cursor !== state.forge.cursor || open !== state.open || !sameLabels || awaitsRead(state);
  return news ? [...events, { type: "observed", cursor, labels: [...issue.labels], open }] : events;
}

/** A pull request is never triaged, planned, parked or split, so those labels stand for the nearest stage that it has. */
function forPullRequest(move: PersonsMove | undefined, { isPullRequest }: Issue): PersonsMove | undefined {
  if (!move || !isPullRequest) return move;
  const to = ["triage", "plan", "epic"].includes(move.to) ? "review" : move.to === "parked" ? "hitl" : move.to;
  return { ...move, to, retired: false };
}

/** Prompts use the copy that a trusted person last vouched for, by writing it or by labelling it. */
async function textEvents(
  pipeline: Pipeline,
  state: IssueState,
  issue: Issue,
  move: PersonsMove | undefined,
): Promise<Event[]> {
  const { title, body, author } = issue;
  const admitted = move && isWorkStage(move.to) && !isWorkStage(state.place) && state.place !== "hitl";
  if (!isEdited(state, issue) && !(admitted && state.unvouched)) return [];

  const recorded: Event = { type: "recorded", title, body, author };
  const wake: Event[] =
    state.place === "parked" && issue.state === "open" && !move
      ? [{ type: "moved", to: "triage", by: author, reason: "It was edited." }]
      : [];
  const first = state.revision === 0;
  const { server } = pipeline.forge;
  if (!server || (await hasTrustedAuthor(pipeline, issue))) return [recorded, ...wake];
  if (move && (admitted || first)) {
    return [recorded, { type: "vouched", vouched: !(await server.editedSince(issue.number, move.at)) }];
  }
  return wake.length > 0 ? [recorded, { type: "vouched", vouched: false }, ...wake] : [];
}

function moveEvents(state: IssueState, { to, by, retired }: PersonsMove): Event[] {
  if (retired) {
    const reason = "It had a retired label, which asks for discovery.";
    return [
      { type: "hinted", hints: { ...state.understanding.hints, needsDiscovery: true, reason } },
      { type: "moved", to, by, reason, afresh: true },
    ];
  }
  const reason = `${by} labelled it.`;
  const hold = to === "hitl" ? ({ cause: "person", key: "label", detail: reason } as const) : undefined;
  return [{ type: "moved", to, by, reason, hold, response: goAhead(state) }];
}

/** Moving the label back does what `/resume` does. It never stands in for `/approve`. */
function goAhead(state: IssueState): Response | undefined {
  return state.stay.hold && holdRow(state)?.resume === "proceed" ? { kind: "proceed" } : undefined;
}
