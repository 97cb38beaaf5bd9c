import { UserError } from "../../domain/errors.ts";
import type { NewAttachment } from "../../domain/issue.ts";
import { fold, preview } from "../../domain/journal/fold.ts";
import { revertId } from "../../domain/people/buttons.ts";
import { directiveIn } from "../../domain/people/comment-text.ts";
import { applyComments, type CommentOutcome, outcomeOf, unreadComments } from "../../domain/people/comments.ts";
import { needOf, requestId } from "../../domain/people/requests.ts";
import { sleep } from "../../ports/clock.ts";
import type { Project } from "../wiring/project.ts";
import { commentOn, requireIssue, whyUnheard } from "./issues.ts";

// A person acts on an issue by a comment. This posts one for them, and tells what the pipeline made of it.

export interface IssueAction {
  body: string;
  attachments?: readonly NewAttachment[];
  /** The `request_id` or `id` of the inbox item that the person saw, or null if they saw none. Absent, the comment is for any. */
  request?: string | null;
}

const MOVED_ON = "That request is no longer open, so nothing was posted. Look at the issue again.";
const NEW_REQUEST = "The issue has begun to wait for a person, so nothing was posted. Look at it again.";
const MERGE_GONE = "That merge is being reverted already, or the issue has moved on, so nothing was posted.";
const ANSWERED = "Another answer came first, so that request is no longer open, and nothing was posted.";

const POSTING_POLL_MS = 100;
const POSTING_PATIENCE_MS = 10_000;

/** Returns the comment's id. It is refused where it would be ignored, or would answer something else. */
export async function sendAction(project: Project, number: number, action: IssueAction): Promise<number> {
  const { body, attachments, request } = action;
  const unheard = await whyUnheard(project);
  if (unheard) throw new UserError(unheard);
  if (request === undefined) return commentOn(project, number, body, attachments);
  if (!isStop(body)) await waitForRequestComment(project, number);
  // Of two answers that come at once, the second must see the first.
  return project.store.withLease(`action:${project.name}#${number}`, async () => {
    await assertStillOpen(project, number, action);
    return commentOn(project, number, body, attachments);
  });
}

export async function actionOutcome(
  { name: repo, store }: Project,
  number: number,
  id: number,
): Promise<CommentOutcome> {
  return outcomeOf(await store.journals.read({ repo, number }), id);
}

function isStop(body: string): boolean {
  const verb = directiveIn(body)?.verb;
  return verb === "abort" || verb === "pause";
}

/** A request is shown as soon as it is in the journal, but only a comment after its own on the forge can answer it. */
async function waitForRequestComment({ name: repo, store, clock }: Project, number: number): Promise<void> {
  for (const deadline = clock.now() + POSTING_PATIENCE_MS; clock.now() < deadline; ) {
    const { hold } = fold(await store.journals.read({ repo, number })).stay;
    if (hold?.notice === undefined || hold.commentId !== undefined) return;
    await sleep(clock, POSTING_POLL_MS);
  }
}

async function assertStillOpen(project: Project, number: number, { body, request }: IssueAction): Promise<void> {
  const [{ comments }, self] = [await requireIssue(project, number), await project.forge.self()];
  const state = fold(await project.store.journals.read({ repo: project.name, number }));
  const isRevert = directiveIn(body)?.verb === "revert" && request !== null;
  const idOf = isRevert ? revertId : requestId;
  const open = idOf(state);
  if (isRevert && request !== open) throw new UserError(MERGE_GONE);
  if (request !== open && request !== needOf(state)?.id) throw new UserError(request === null ? NEW_REQUEST : MOVED_ON);
  // A stop may come after an answer that the pipeline has yet to read, and so take it back.
  if (isStop(body)) return;

  const unread = unreadComments(state, comments)
    .filter(({ author }) => author === self)
    .map((comment) => ({ ...comment, early: false }));
  if (idOf(preview(state, applyComments(state, unread))) !== open)
    throw new UserError(isRevert ? MERGE_GONE : ANSWERED);
}
