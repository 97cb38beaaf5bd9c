import { kindOf, messageOf } from "../../domain/errors.ts";
import type { Comment, Issue } from "../../domain/issue.ts";
import { branchesOf, hasUnposted, type IssueState } from "../../domain/journal/state.ts";
import { ESCALATION_LABEL, hasLabel, sameLabel, stageLabel, stageOfLabel } from "../../domain/labels.ts";
import { holdRow } from "../../domain/people/holds.ts";
import { isStage, isWorkStage } from "../../domain/rules/stages.ts";
import { paragraphs } from "../../domain/text/format.ts";
import { ownComments, withMarker } from "../../domain/text/posting.ts";
import { isWorthEditing, statusComment } from "../../domain/text/status-comment.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { workspaceOf } from "../unpushed.ts";
import { encodeCheckpoint, lacksSpending } from "./checkpoint.ts";

/** A forge may refuse to delete a branch for good, which must not keep a merged issue from finishing. */
const BRANCH_RETRIES = 3;

/**
 * Makes the forge show what the journal says. Each write is made only where `issue`, just read, lacks it, so
 * running this again is how a crash is recovered from. Comments come first: a label never points at one that is missing.
 */
export async function matchForge(
  pipeline: Pipeline,
  journal: Journal,
  issue: Issue,
  { posted, stepEnded }: { posted: Comment | undefined; stepEnded: boolean },
): Promise<void> {
  const { forge, installation } = pipeline;
  const { state, number } = journal;
  const { inQueue, pullRequest, remarks } = state.change;
  const isApproved = state.place === "review" && state.pass.approved && remarks.length === 0;
  const stillWanted = state.open && !state.paused && isApproved && state.stay.wait?.for !== "dependency";
  if (inQueue && pullRequest?.state === "open" && !stillWanted) {
    await forge.server?.dequeue?.(pullRequest.number);
    await journal.append({ type: "dequeued" });
  }

  const own = ownComments(issue.comments, await forge.self());

  const status = withMarker("status", installation, statusComment(state), forge.server && encodeCheckpoint(state));
  // A worker that stalled here and lost its claim must not write what is now out of date.
  const write = (effect: () => Promise<void>): Promise<void> => journal.assertHeld().then(effect);
  // Were the journal lost, an older checkpoint would repeat a reply, or forget what the step has spent.
  const needsCheckpoint = ({ body }: Comment): boolean =>
    hasUnposted(state) ? body.trim() !== status.trim() : stepEnded && lacksSpending(body, state);
  if (posted && (isWorthEditing(posted.body, status, state) || (forge.server && needsCheckpoint(posted)))) {
    await write(() => forge.editComment(number, posted.id, status));
  }
  // An issue that was already waiting when it was first seen has nothing to report.
  if (!posted && (isWorkStage(state.place) || state.runs.length > 0)) await post(pipeline, journal, "status", status);

  await postReplies(pipeline, journal);
  for (const { key, text } of state.forge.outbox) {
    const id = own.get(key)?.id;
    if (id === undefined) await post(pipeline, journal, key, withMarker(key, installation, text));
    else await journal.append({ type: "posted", key, id });
  }

  const { add, remove } = labelWrites(state, issue.labels, pipeline.settings.label_prefix);
  if (!state.stay.forgeBehind && add.length + remove.length === 0) return;
  if (add.length > 0) await write(() => forge.addLabels(number, add));
  for (const label of remove) await write(() => forge.removeLabel(number, label));

  const { closeAs, reopens, forgeBehind } = state.stay;
  if (closeAs && issue.state === "open") await write(() => forge.closeIssue(number, closeAs));
  if (reopens && issue.state === "closed") await write(() => forge.reopenIssue(number));
  if (closeAs || (forgeBehind && state.change.revert?.done)) await cleanUp(pipeline, journal);

  const labels = [...issue.labels.filter((label) => !remove.includes(label)), ...add];
  await journal.append({ type: "matched", labels, open: reopens ?? (issue.state === "open" && !closeAs) });
}

async function post({ forge }: Pipeline, journal: Journal, key: string, body: string): Promise<void> {
  if (forge.server) await journal.append({ type: "posting", key });
  await journal.append({ type: "posted", key, id: await forge.createComment(journal.number, body) });
}

async function postReplies({ forge, installation }: Pipeline, journal: Journal): Promise<void> {
  const { server } = forge;
  const { replies } = journal.state.forge;
  if (!server) return;
  const posted = new Set<string | undefined>();
  for (const pullRequest of new Set(replies.map((reply) => reply.pullRequest))) {
    const { comments, inline } = await server.readDiscussion(pullRequest);
    for (const key of ownComments([...comments, ...inline], await forge.self()).keys()) posted.add(key);
  }
  for (const { key, pullRequest, text, thread, quote, reviewers = [] } of replies) {
    if (!posted.has(key)) {
      for (const login of reviewers) await server.requestReview(pullRequest, login);
      const quoted = withMarker(key, installation, paragraphs(quote, text));
      const body = server.showsRepliesApart ? quoted : withMarker(key, installation, text);
      await journal.append({ type: "replying" });
      const isInThread = thread !== undefined && (await server.replyInThread(pullRequest, thread, body));
      if (!isInThread) await forge.createComment(pullRequest, quoted);
    }
    await journal.append({ type: "replied", key });
  }
}

function labelWrites(
  state: IssueState,
  labels: readonly string[],
  prefix: string,
): { add: string[]; remove: string[] } {
  const wanted = isStage(state.place) ? [stageLabel(prefix, state.place)] : [];
  // The escalation label is added only with the move, so that a person can remove it.
  const markers = state.stay.forgeBehind && holdRow(state)?.escalates ? [ESCALATION_LABEL] : [];
  return {
    add: [...markers, ...wanted].filter((label) => !hasLabel(labels, label)),
    remove: labels.filter(
      (label) => stageOfLabel(prefix, label) !== undefined && !wanted.some((keep) => sameLabel(keep, label)),
    ),
  };
}

async function cleanUp(pipeline: Pipeline, journal: Journal): Promise<void> {
  const { forge, repository, log } = pipeline;
  const { state, number } = journal;
  const { head } = branchesOf(number, state, repository.defaultBase);
  const { pullRequest } = state.change;
  if (pullRequest?.state === "merged" && !state.adopted) {
    await forge.deleteBranch(head, pullRequest.head).catch((error: unknown) => {
      if (kindOf(error) !== "lasting" && (state.stay.errors?.count ?? 0) < BRANCH_RETRIES) throw error;
      log.warn(`#${number}: ${head} is merged, and must be deleted by hand. ${messageOf(error)}`);
    });
  }
  if (pullRequest?.state === "merged" && state.change.unpushed.commit === undefined)
    await repository.sharedCommits?.drop(number);
  await workspaceOf(pipeline, journal).remove();
}
