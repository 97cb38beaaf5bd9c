import { ACTIONS_ACCOUNT, ACTIONS_INSTALLATION } from "../../domain/forges.ts";
import type { Comment, Issue } from "../../domain/issue.ts";
import type { Event, EventOf } from "../../domain/journal/events.ts";
import type { KeptState } from "../../domain/journal/kept-state.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { hasLabel, sameLabel, stageLabel } from "../../domain/labels.ts";
import { isStage } from "../../domain/rules/stages.ts";
import { markerOf, ownComments, withoutMarker } from "../../domain/text/posting.ts";
import type { Journal, PastEvent } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { type Checkpoint, decodeCheckpoint, lastHandled, replyDigest, textDigest } from "./checkpoint.ts";
import { hasTrustedAuthor, mayStartWork } from "./trust.ts";

type Reader = Pick<Pipeline, "settings" | "forge">;

/** Brings a journal that is lost, or is an old copy, up to the status comment's checkpoint. */
export async function restoreIfBehind(
  reader: Reader,
  journal: Journal,
  issue: Issue,
  status: Comment | undefined,
): Promise<void> {
  const { state } = journal;
  const checkpoint = reader.forge.server && status && decodeCheckpoint(status.body);
  if (!checkpoint || !isAheadOf(state, checkpoint)) return;
  if (!(await isTrustedStatus(reader, status))) return;

  const { title, body, author } = issue;
  const hasText = state.revision > 0 && textDigest(state) === checkpoint.text;
  const edited = !hasText && textDigest(issue) !== checkpoint.text;
  const text: PastEvent[] = hasText
    ? []
    : [{ at: checkpoint.startedAt, event: { type: "recorded", title, body, author } }];
  const restored = { ...restoredEvent(checkpoint, issue, status, reader.settings.label_prefix), edited };
  const events: Event[] = [restored];
  if (edited && !(await hasTrustedAuthor(reader, issue))) events.push({ type: "vouched", vouched: false });
  const need = restored.kept.stay.hold?.notice;
  if (need && restored.request !== undefined) events.push({ type: "notified", need, sent: true });
  await journal.restore(
    [...text, ...missingReplies(checkpoint, state, issue), ...missingRuns(checkpoint, state)],
    events,
  );
}

/** Any bot's status comment marks an issue as taken, but only a writer's may say what to build. */
export async function isTrustedStatus(reader: Reader, { author, body }: Comment): Promise<boolean> {
  // Jobs that have since been given an App began with the Actions token.
  if (author === ACTIONS_ACCOUNT && markerOf(body)?.installation === ACTIONS_INSTALLATION) return true;
  return mayStartWork(reader, author);
}

export function isAheadOf(state: IssueState, { kept, runs }: Checkpoint): boolean {
  return kept.moves > state.moves || runs.length > state.runs.length || kept.forge.handledUpTo > lastHandled(state);
}

/** An outsider's replies, if they are as they were. Trusted people's comments are read again like any other. */
function missingReplies({ replies }: Checkpoint, state: IssueState, { comments }: Issue): PastEvent[] {
  return comments
    .filter((comment) => replies.includes(replyDigest(comment)) && !state.forge.seenComments.includes(comment.id))
    .map(({ id, author, body, at }) => ({ at, event: { type: "heard", id, author, body, outsider: true } }));
}

function missingRuns({ runs, kept }: Checkpoint, state: IssueState): PastEvent[] {
  const base = kept.change.base ?? "";
  return runs.flatMap(({ key, role, agent, startedAt, end }, index): PastEvent[] => {
    const run = index + 1;
    if (run <= state.runs.length) return [];
    const { at, ...ending } = end ?? { at: startedAt, result: { kind: "stopped" }, usage: {} };
    return [
      { at: startedAt, event: { type: "run_started", run, key, role, agent, base } },
      { at, event: { type: "run_finished", run, ...ending } },
    ];
  });
}

/** A comment can be edited, so neither a person's approval nor the reviewer's is taken from it. */
function restoredEvent(
  { kept, firstRun, runs }: Checkpoint,
  issue: Issue,
  status: Comment,
  prefix: string,
): EventOf<"restored"> {
  const responses = Object.entries(kept.pass.responses).filter(([, { kind }]) => kind !== "approval");
  const { hold } = kept.stay;
  const posted = ownComments(issue.comments, status.author);
  const outbox = kept.forge.outbox.filter(({ key }) => !posted.has(key));
  const request = hold?.notice === undefined ? undefined : posted.get(hold.notice);
  // Comments are no answer until the request is posted, so one that never will be must not be waited for.
  const notice = request || outbox.some(({ key }) => key === hold?.notice) ? hold?.notice : undefined;
  return {
    type: "restored",
    kept: {
      ...kept,
      pass: { ...kept.pass, responses: Object.fromEntries(responses) },
      stay: {
        ...kept.stay,
        ...pendingWrites(kept, issue, prefix),
        hold: hold && { ...hold, notice, commentId: request?.id },
      },
      forge: { ...kept.forge, outbox },
    },
    firstRun: kept.pass.stage === "review" ? runs.length + 1 : firstRun,
    request: request && withoutMarker(request.body),
  };
}

/** A checkpoint is written before its move's label and closing. What the history shows of those is not made again. */
function pendingWrites(
  { place, labels, open, stay, forge }: KeptState,
  issue: Issue,
  prefix: string,
): Pick<KeptState["stay"], "forgeBehind" | "closeAs"> {
  const since = issue.history.filter(({ id }) => id > forge.cursor);
  const closeAs = !open || since.some(({ kind }) => kind === "closed") ? undefined : stay.closeAs;
  const label = isStage(place) ? stageLabel(prefix, place) : undefined;
  const labelled =
    label === undefined ||
    hasLabel(labels, label) ||
    since.some((change) => change.kind === "labelled" && sameLabel(change.label, label));
  return { forgeBehind: closeAs !== undefined || stay.reopens === true || !labelled, closeAs };
}
