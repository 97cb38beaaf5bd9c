import type { Comment, Issue, PullRequestDetails } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import { preview } from "../../domain/journal/fold.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { directiveIn } from "../../domain/people/comment-text.ts";
import { joinTime } from "../../domain/people/comments.ts";
import { isUnderReview } from "../../domain/people/holds.ts";
import { type Post, postsIn, remarkChanges, remarkEvents, type Voice } from "../../domain/people/remarks.ts";
import { unansweredEvents } from "../../domain/people/replies.ts";
import { reviewMoves, verdictsIn } from "../../domain/people/reviews.ts";
import type { Discussion } from "../../domain/pull-request.ts";
import { stageToRun } from "../../domain/rules/decide.ts";
import { CLOSED_UNMERGED, endOfPullRequest } from "../../domain/rules/outcome.ts";
import { markedComments } from "../../domain/text/posting.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { isByTrustedBot, isByTrustedPerson } from "./trust.ts";

/** A pull request and what has been written on it. */
export interface Conversation {
  pull: PullRequestDetails;
  discussion: Discussion;
  /** The trusted people among the authors of reviews and line comments. */
  reviewers: ReadonlySet<string>;
  /** The trusted bots among all the authors. */
  bots: ReadonlySet<string>;
  /** The pipeline's own account. */
  self: string;
}

/** Journals what has become of the pull request. While that is open, and once after its merge, returns what is written on it. */
export async function observePullRequest(pipeline: Pipeline, journal: Journal): Promise<Conversation | undefined> {
  const { forge, settings, clock } = pipeline;
  const { change, adopted, open } = journal.state;
  const known = change.pullRequest;
  // The last look is for whatever was written while the merge was under way, and for its commit.
  const hasJustMerged = (): boolean => journal.state.place === "merged" && journal.state.stay.forgeBehind;
  if (!known || !(known.state === "open" || (adopted && open) || hasJustMerged())) return undefined;

  const pull = await forge.readPullRequest(known.number);
  await journal.update((state) =>
    pull.state === "open" ? adoptedEvents(state, pull) : endOfPullRequest(pull, state, settings, clock.now()),
  );
  if (pull.mergeCommit && !change.revert) await journal.record({ type: "landed", commit: pull.mergeCommit });
  if (!forge.server || (pull.state !== "open" && !hasJustMerged())) return undefined;

  const discussion = await forge.server.readDiscussion(pull.number);
  const reviewers = new Set<string>();
  for (const comment of [...discussion.reviews, ...discussion.inline]) {
    if (!comment.bot && (await isByTrustedPerson(pipeline, comment))) reviewers.add(comment.author);
  }
  const bots = new Set<string>();
  for (const comment of [...discussion.comments, ...discussion.reviews, ...discussion.inline]) {
    if (await isByTrustedBot(pipeline, comment)) bots.add(comment.author);
  }
  return { pull, discussion, reviewers, bots, self: await forge.self() };
}

/**
 * A crash or a lost reply can keep a new pull request out of the journal. The next step would find it, but an issue that
 * has been stopped since takes none, and nothing written on its pull request would be read.
 */
export async function findUnrecordedPullRequest({ forge }: Pipeline, journal: Journal): Promise<void> {
  const { state } = journal;
  const { pullRequest: known, pushed, branches } = state.change;
  const isStopped = state.finishedAt === undefined && (state.paused !== undefined || !stageToRun(state));
  if (!forge.server || !isStopped || !branches || !mayHaveOpenedOne(state)) return;
  const found = await forge.findPullRequest(branches.head, branches.base);
  // A list that lags still shows the closed one as open.
  if (found?.state !== "open" || found.number === known?.number) return;
  const head = pushed?.commit ?? found.head;
  await journal.append({ type: "pull_request", number: found.number, state: "open", head });
}

/** Whether a step may have opened a pull request that the journal lacks. Most stopped issues thus cost no request. */
function mayHaveOpenedOne({ change, understanding, pass, stay, adopted }: IssueState): boolean {
  const { pullRequest, pushed, unpushed } = change;
  // While the request about its closing stands, no step has run that could replace it.
  if (pullRequest) return pullRequest.state === "closed" && !adopted && stay.hold?.key !== CLOSED_UNMERGED;
  // Review opens one for a branch that a person pushed, once that has taken the place of any unfinished work.
  return pushed !== undefined || (pass.stage === "review" && !unpushed.commit && !understanding.feedback);
}

/** Its author may reopen an adopted pull request, or aim it at another base. */
function adoptedEvents(state: IssueState, { number, head, branch, base }: PullRequestDetails): Event[] {
  const { pullRequest, branches } = state.change;
  if (!state.adopted || pullRequest?.state === "merged") return [];
  const events: Event[] = pullRequest?.state === "open" ? [] : [{ type: "pull_request", number, state: "open", head }];
  if (branches?.base === base) return events;
  events.push({ type: "branched", base, head: branch });
  // A run under way, or an approval that is awaited, is about the old base.
  const reason = "The pull request has another base now.";
  return isUnderReview(state) ? [...events, { type: "moved", to: "review", reason, afresh: true }] : events;
}

/** What counts in the conversation. A person's plain comment does once it has been heard. */
export function postsOf(state: IssueState, { discussion, reviewers, bots, self }: Conversation): Post[] {
  const marked = new Set(markedComments([...discussion.comments, ...discussion.inline]));
  const heard = new Set(
    state.comments.flatMap(({ id, outsider, included, key }) => (outsider || included || key ? [] : id)),
  );
  return postsIn(discussion, (comment: Comment): Voice | undefined => {
    const { id, author } = comment;
    if (marked.has(comment)) return author === self ? "pipeline" : undefined;
    if (bots.has(author)) return "bot";
    return (discussion.comments.includes(comment) ? heard.has(id) : reviewers.has(author)) ? "person" : undefined;
  });
}

/**
 * A `/revert` that is read along with the merge begins a new change, which forgets the pull request. This adds the reply
 * to that one's remarks to the comments' `events`, ahead of the move.
 */
export function withLastReplies(
  state: IssueState,
  events: Event[],
  conversation: Conversation | undefined,
  surroundings: { issue: Issue; labelPrefix: string },
): Event[] {
  const move = events.findIndex(({ type }) => type === "moved");
  if (conversation?.pull.state !== "merged" || move < 0) return events;
  const before = events.slice(0, move);
  const heard = preview(state, before);
  // Directives are followed or refused, so it is not too late for them.
  const posts = postsOf(heard, conversation).filter(({ body }) => !directiveIn(body));
  const remarks = remarkEvents(heard, posts, { ...conversation.pull, joinedAt: joinTime(state, surroundings) });
  const replies = unansweredEvents(preview(heard, remarks), surroundings.issue.number);
  return [...before, ...remarks, ...replies, ...events.slice(move)];
}

/** Journals new remarks and verdicts, and moves the issue if they call for that. */
export async function observeRemarks(
  pipeline: Pipeline,
  journal: Journal,
  issue: Issue,
  conversation: Conversation,
): Promise<void> {
  const { settings, clock } = pipeline;
  const { pull, discussion, reviewers } = conversation;
  // A `/revert` that has just been heard begins a new change, which knows none of the old remarks as answered.
  if (journal.state.change.pullRequest?.number !== pull.number) return;
  const peoplesReviews = discussion.reviews.filter(({ author }) => reviewers.has(author));
  const joinedAt = joinTime(journal.state, { issue, labelPrefix: settings.label_prefix });
  await journal.update((state) => verdictsIn(peoplesReviews, state, joinedAt));
  await journal.record(...remarkChanges(journal.state, postsOf(journal.state, conversation), pull.number));
  await journal.update((state) => remarkEvents(state, postsOf(state, conversation), { ...pull, joinedAt }));
  await journal.update((state) => reviewMoves(state, pull, settings, clock.now()));
}
