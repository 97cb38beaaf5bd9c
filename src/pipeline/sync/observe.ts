import type { Comment, Issue } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import { preview } from "../../domain/journal/fold.ts";
import { headOf, type IssueState } from "../../domain/journal/state.ts";
import { directiveIn } from "../../domain/people/comment-text.ts";
import { commentChanges, commentEvents, type Origin, unreadComments } from "../../domain/people/comments.ts";
import { resumePlace } from "../../domain/people/directives.ts";
import { holdRow } from "../../domain/people/holds.ts";
import { authorsLeftOut } from "../../domain/people/outsiders.ts";
import { unreadDirectives } from "../../domain/people/remarks.ts";
import { isStale } from "../../domain/rules/label-history.ts";
import { eventsOf } from "../../domain/rules/outcome.ts";
import { lacksOwnWrite, UNCONFIRMED_MS } from "../../domain/rules/own-writes.ts";
import { isWorkStage } from "../../domain/rules/stages.ts";
import { readBlockers } from "../blockers.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { endOutage, noteError } from "../problems/outages.ts";
import { adopt } from "./adoption.ts";
import { inheritance } from "./epics.ts";
import { labelEvents, readLabelSettings } from "./label-settings.ts";
import { issueEvents } from "./observe-issue.ts";
import {
  type Conversation,
  findUnrecordedPullRequest,
  observePullRequest,
  observeRemarks,
  postsOf,
  withLastReplies,
} from "./observe-pull-request.ts";
import { isByTrustedPerson } from "./trust.ts";

/**
 * `stale`: the read lags behind, and nothing was taken from it. `partial`: a commenter's permission could not be
 * looked up, so it is worth reading again. `absent`: the issue is gone, or is not ours.
 */
export type Observed = "current" | "partial" | "stale" | "absent";

/** Some changes leave no history, such as a label deleted from the whole repository. After this long, labels win. */
const STALE_PATIENCE_MS = 60_000;

/** Journals what has happened on the forge since it was last read. */
export async function observe(pipeline: Pipeline, journal: Journal, issue: Issue): Promise<Observed> {
  const now = pipeline.clock.now();
  const { wait } = journal.state.stay;
  const unseen = journal.state.revision === 0;
  const staleSince = unseen ? issue.updatedAt : wait?.for === "forge" ? wait.since : now;
  const patient = now - staleSince < STALE_PATIENCE_MS;
  if (patient && isStale(journal.state, issue, pipeline.settings.label_prefix)) return "stale";

  if (pipeline.forge.server && lacksOwnWrite(journal.state, issue, now)) return "stale";

  const adoption = unseen && issue.isPullRequest ? await adopt(pipeline, journal.state, issue) : undefined;
  if (adoption === "refused") return "absent";
  const events = await issueEvents(pipeline, journal.state, issue);
  if (unseen && !events.some((event) => event.type === "moved")) return "absent";
  const inherited = adoption ?? (unseen ? await inheritance(pipeline, issue) : []);
  if (inherited === "unready") return "stale";
  // Whoever answers a question and then moves the label back means their answer, not "use your judgement".
  const takesReply = holdRow(journal.state)?.reply !== "note";
  const goAhead = events.find(
    (event) => takesReply && event.type === "moved" && event.response && event.to === resumePlace(journal.state),
  );
  if (goAhead) await observeComments(pipeline, journal, issue, undefined);
  const isActive = preview(journal.state, events).finishedAt === undefined;
  const labels = isActive && (await readLabelSettings(pipeline, journal.state, issue));
  await journal.update((state) => [
    ...inherited,
    // Before any move, so that a label that comes with the issue changes no work under way.
    ...(labels ? labelEvents(state, labels, issue.number, pipeline.repository.defaultBase) : []),
    ...events.filter((event) => event !== goAhead || state.place === "hitl"),
  ]);

  const conversation = await observePullRequest(pipeline, journal);
  const complete = await observeComments(pipeline, journal, issue, conversation);
  if (conversation) await observeRemarks(pipeline, journal, issue, conversation);
  await journal.update((state) => timeoutEvents(pipeline, state));
  await observeBlockers(pipeline, journal, issue);
  await journal.update(replanEvents);
  await findUnrecordedPullRequest(pipeline, journal);
  return complete ? "current" : "partial";
}

/** Journals new comments and their effects. False if some were left for later, since their author's look-up failed. */
async function observeComments(
  pipeline: Pipeline,
  journal: Journal,
  issue: Issue,
  conversation: Conversation | undefined,
): Promise<boolean> {
  const { forge, settings } = pipeline;
  const self = await forge.self();
  const { state } = journal;
  const pullRequest = issue.isPullRequest ? undefined : conversation?.pull.number;
  const onPullRequest = pullRequest === undefined ? [] : (conversation?.discussion.comments ?? []);
  const comments = [
    ...issue.comments.map((comment) => ({ ...comment, on: issue.number })),
    ...onPullRequest.map((comment) => ({ ...comment, on: pullRequest, onPullRequest: true as const })),
  ];
  const isActive = state.finishedAt === undefined;
  const read = [issue.number].concat(pullRequest ?? []);
  const lagsTo = forge.server ? pipeline.clock.now() - UNCONFIRMED_MS : Infinity;
  if (isActive) await journal.record(...commentChanges(state, comments, read, lagsTo));
  const unread = unreadComments(state, comments);
  const known: (Comment & Origin & { trusted: boolean })[] = [];
  let failure: unknown;
  for (const comment of unread) {
    try {
      known.push({ ...comment, trusted: await isByTrustedPerson(pipeline, comment) });
    } catch (error) {
      // A directive may be a "stop", so nothing goes on until its author is known.
      if (directiveIn(comment.body)) throw error;
      failure = error;
    }
  }
  // The issue goes on, since the writer may be an outsider. But it may be an answer, so a person is told if this lasts.
  const outage = `comments:${pipeline.repo}#${issue.number}`;
  if (failure) await noteError(pipeline, outage, { for: "forge", error: failure, nextTry: pipeline.clock.now() });
  else if (unread.length > 0) await endOutage(pipeline, outage);
  const surroundings = {
    issue,
    all: comments,
    self,
    labelPrefix: settings.label_prefix,
    remote: forge.server !== undefined,
  };
  const inReviews = conversation ? unreadDirectives(state, postsOf(state, conversation)) : [];
  const all = [...known];
  for (const directive of inReviews) {
    const later = all.findIndex(({ at }) => at > directive.at);
    all.splice(later < 0 ? all.length : later, 0, { ...directive, trusted: true });
  }
  await journal.update((latest) =>
    withLastReplies(latest, commentEvents(latest, all, surroundings), conversation, surroundings),
  );
  // On an adopted pull request, a trusted bot's comments reach agents as remarks.
  const authors = authorsLeftOut(journal.state, issue.comments).filter((author) => !conversation?.bots.has(author));
  if (isActive) await journal.record({ type: "comments_left_out", authors });
  return known.length === unread.length;
}

/** Journals the forge's own dependencies, and ends a request about a blocker once its cause is gone. */
async function observeBlockers(pipeline: Pipeline, journal: Journal, { number, blockedBy = [] }: Issue): Promise<void> {
  if (journal.state.finishedAt !== undefined) return;
  await journal.record({ type: "blocked_by", blockers: [...blockedBy] });
  const { hold } = journal.state.stay;
  if (hold?.cause !== "blocker" || (await readBlockers(pipeline, number, journal.state)).stuck?.key === hold.key)
    return;
  await journal.append({ type: "moved", to: resumePlace(journal.state), reason: "That blocker no longer stops it." });
}

/** Sends an issue whose plan is out of date back to planning. One that has been stopped goes there when it is let go on. */
function replanEvents(state: IssueState): Event[] {
  const reason = state.planning.outdated;
  const awaitsApproval = holdRow(state)?.approve === "grant";
  if (reason === undefined || !state.open || !(isWorkStage(state.place) || awaitsApproval)) return [];
  const text = `**Back to planning.** ${reason}${headOf(state.change) ? " The work so far is kept." : ""}`;
  return [
    { type: "moved", to: "plan", reason, afresh: true },
    { type: "notice", text },
  ];
}

/** Goes on without an answer once a question's time limit has passed. */
function timeoutEvents({ settings, clock }: Pipeline, state: IssueState): Event[] {
  const until = state.stay.hold?.until;
  if (!state.open || state.paused || until === undefined || until > clock.now()) return [];
  const reason = "Nobody answered in time.";
  const outcome = { kind: "move", to: resumePlace(state), reason, response: { kind: "timeout" } } as const;
  return eventsOf(outcome, state, settings, clock.now());
}
