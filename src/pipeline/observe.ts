import type { Event, Hold, Response } from "../domain/events.ts";
import type { Issue } from "../domain/issue.ts";
import { isStale, personsMove, unreadChanges } from "../domain/label-history.ts";
import { eventsOf } from "../domain/outcome.ts";
import type { IssueState } from "../domain/state.ts";
import { resumePlace } from "../domain/steering.ts";
import { adoption } from "./epics.ts";
import type { Journal } from "./journal.ts";
import { observeComments } from "./observe-comments.ts";
import type { Pipeline } from "./pipeline.ts";

/** Some changes leave no history, such as a label deleted from the whole repository. After this long, labels win. */
const STALE_PATIENCE_MS = 60_000;

/** Journals what has happened on the forge since it was last read. A stale read records nothing. */
export async function observe(pipeline: Pipeline, journal: Journal, issue: Issue): Promise<"current" | "stale"> {
  const prefix = pipeline.settings.label_prefix;
  const { wait } = journal.state;
  const patient = wait?.for !== "forge" || pipeline.clock.now() - wait.since < STALE_PATIENCE_MS;
  if (patient && isStale(journal.state, issue, prefix)) return "stale";

  const inherited = journal.state.revision === 0 ? await adoption(pipeline, issue) : [];
  if (inherited === "unready") return "stale";

  await journal.update((state) => [
    ...inherited,
    ...textEvents(state, issue, prefix),
    ...historyEvents(state, issue, prefix),
  ]);
  await observePullRequest(pipeline, journal);
  await observeComments(pipeline, journal, issue);
  await journal.update((state) => timeoutEvents(pipeline, state));
  return "current";
}

function textEvents(state: IssueState, issue: Issue, prefix: string): Event[] {
  const { title, body, author } = issue;
  if (title === state.title && body === state.body) return [];
  const recorded: Event = { type: "recorded", title, body, author };
  const wakes = state.place === "parked" && issue.state === "open" && !personsMove(state, issue, prefix);
  return wakes ? [recorded, { type: "moved", to: "triage", by: author, reason: "It was edited." }] : [recorded];
}

function historyEvents(state: IssueState, issue: Issue, prefix: string): Event[] {
  const events: Event[] = [];
  const open = issue.state === "open";
  const reopening = unreadChanges(state, issue).findLast((change) => change.kind === "reopened");
  if (reopening) events.push({ type: "reopened", actor: reopening.actor });

  const move = personsMove(state, issue, prefix);
  if (move?.retired) {
    const reason = "It had a retired label, which asks for discovery.";
    events.push({ type: "hinted", hints: { ...state.hints, needsDiscovery: true, reason } });
    events.push({ type: "moved", to: "plan", by: move.by, reason, afresh: true });
  } else if (move) {
    const reason = `${move.by} labelled it.`;
    const hold = move.to === "hitl" ? ({ cause: "person", key: "label", detail: reason } as const) : undefined;
    events.push({ type: "moved", to: move.to, by: move.by, reason, hold, response: goAhead(state.hold) });
  } else if (reopening && open && state.place === "closed") {
    events.push({ type: "moved", to: "plan", by: reopening.actor, reason: "A reopened issue is planned." });
  }

  const cursor = Math.max(state.forge.cursor, issue.history.at(-1)?.id ?? 0);
  const sameLabels = issue.labels.toSorted().join("\n") === state.labels.toSorted().join("\n");
  const news = cursor !== state.forge.cursor || open !== state.open || !sameLabels || state.wait?.for === "forge";
  return news ? [...events, { type: "observed", cursor, labels: [...issue.labels], open }] : events;
}

/** Moving the label on is an answer to a question ("use your judgement"), but it approves nothing. */
function goAhead(hold: Hold | undefined): Response | undefined {
  return hold && ["answer", "choice", "child"].includes(hold.cause) ? { kind: "proceed" } : undefined;
}

async function observePullRequest({ forge, settings, clock }: Pipeline, journal: Journal): Promise<void> {
  const known = journal.state.work.pullRequest;
  if (known?.state !== "open") return;
  const { number, state: pullState, head } = await forge.readPullRequest(known.number);
  if (pullState === "open") return;

  await journal.update((state) => {
    if (state.work.pullRequest?.state !== "open") return [];
    const seen: Event = { type: "pull_request", number, state: pullState, head };
    if (["merged", "closed", "outside"].includes(state.place)) return [seen];
    if (pullState === "merged") {
      const reason = `Pull request ${number} was merged.`;
      return [seen, ...eventsOf({ kind: "move", to: "merged", reason }, state, settings, clock.now())];
    }
    if (!state.open || state.place === "hitl") return [seen];
    const detail = `Pull request ${number} was closed without being merged.`;
    const hold = { cause: "person", key: "pull-request", detail } as const;
    return [seen, ...eventsOf({ kind: "ask", hold, message: detail }, state, settings, clock.now())];
  });
}

/** A question with a time limit is answered by its passing. */
function timeoutEvents({ settings, clock }: Pipeline, state: IssueState): Event[] {
  if (!state.open || state.hold?.until === undefined || state.hold.until > clock.now()) return [];
  const reason = "Nobody answered in time.";
  const outcome = { kind: "move", to: resumePlace(state), reason, response: { kind: "timeout" } } as const;
  return eventsOf(outcome, state, settings, clock.now());
}
