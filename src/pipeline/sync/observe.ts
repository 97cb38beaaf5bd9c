import type { Issue } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { resumePlace } from "../../domain/people/comments.ts";
import { isStale } from "../../domain/rules/label-history.ts";
import { eventsOf } from "../../domain/rules/outcome.ts";
import { lacksOwnWrite } from "../../domain/rules/own-writes.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { adoption } from "./epics.ts";
import { observeComments } from "./observe-comments.ts";
import { issueEvents } from "./observe-issue.ts";
import { observePullRequest, observeReviews } from "./observe-pull-request.ts";

/**
 * `stale`: the read lags behind, and nothing was taken from it. `partial`: a commenter's permission could not be
 * looked up, so it is worth looking again. `absent`: the issue is gone, or is none of ours.
 */
export type Observed = "current" | "partial" | "stale" | "absent";

/** Some changes leave no history, such as a label deleted from the whole repository. After this long, labels win. */
const STALE_PATIENCE_MS = 60_000;

/** Journals what has happened on the forge since it was last read. */
export async function observe(pipeline: Pipeline, journal: Journal, issue: Issue): Promise<Observed> {
  const now = pipeline.clock.now();
  const { wait, revision } = journal.state;
  const unseen = revision === 0;
  const doubtedSince = unseen ? issue.updatedAt : wait?.for === "forge" ? wait.since : now;
  const patient = now - doubtedSince < STALE_PATIENCE_MS;
  if (patient && isStale(journal.state, issue, pipeline.settings.label_prefix)) return "stale";

  if (pipeline.forge.server && lacksOwnWrite(journal.state, issue, now)) return "stale";

  const events = await issueEvents(pipeline, journal.state, issue);
  if (unseen && !events.some((event) => event.type === "moved")) return "absent";
  const inherited = unseen ? await adoption(pipeline, issue) : [];
  if (inherited === "unready") return "stale";
  // Whoever answers a question and then moves the label back means their answer, not "use your judgement".
  const goAhead = events.find(
    (event) => event.type === "moved" && event.response && event.to === resumePlace(journal.state),
  );
  if (goAhead) await observeComments(pipeline, journal, issue, []);
  await journal.update(({ place }) => [
    ...inherited,
    ...events.filter((event) => event !== goAhead || place === "hitl"),
  ]);

  const discussion = await observePullRequest(pipeline, journal);
  const complete = await observeComments(pipeline, journal, issue, discussion?.comments ?? []);
  if (discussion) await observeReviews(pipeline, journal, discussion);
  await journal.update((state) => timeoutEvents(pipeline, state));
  return complete ? "current" : "partial";
}

/** A question with a time limit is answered by its passing. */
function timeoutEvents({ settings, clock }: Pipeline, state: IssueState): Event[] {
  if (!state.open || state.paused || state.hold?.until === undefined || state.hold.until > clock.now()) return [];
  const reason = "Nobody answered in time.";
  const outcome = { kind: "move", to: resumePlace(state), reason, response: { kind: "timeout" } } as const;
  return eventsOf(outcome, state, settings, clock.now());
}
