import type { Event } from "../domain/events.ts";
import type { Issue } from "../domain/issue.ts";
import { stageOfLabel } from "../domain/labels.ts";
import { markerOf, ownComments } from "../domain/posting.ts";
import { hear, type Remark } from "../domain/steering.ts";
import type { Journal } from "./journal.ts";
import type { Pipeline } from "./pipeline.ts";
import { isTrusted } from "./trust.ts";

/** Journals the comments that are new, together with whatever they set in motion. */
export async function observeComments(pipeline: Pipeline, journal: Journal, issue: Issue): Promise<void> {
  const { forge, hold, place } = journal.state;
  const own = ownComments(issue.comments, await pipeline.forge.self());
  const known = new Set([...forge.seenComments, ...[...own.values()].map((comment) => comment.id)]);
  const request = place === "hitl" ? hold?.notice : undefined;
  const askedAt = request === undefined ? 0 : (own.get(request)?.id ?? Number.POSITIVE_INFINITY);
  const joinedAt = joined(pipeline, issue, journal);

  const inert: Event[] = [];
  const remarks: Remark[] = [];
  for (const { id, author, body, bot, at } of issue.comments.filter((comment) => !known.has(comment.id))) {
    if (bot || !(await isTrusted(pipeline, author))) inert.push({ type: "ignored", id });
    else if (at < joinedAt) inert.push({ type: "heard", id, author, body });
    else remarks.push({ id, author, body, early: id < askedAt });
  }
  await journal.update((state) => [...inert, ...hear(state, remarks)]);
}

/**
 * Comments from before this time are context, and set nothing in motion: those written before the issue was first
 * labelled and, where an earlier journal has been lost, those that it must already have acted on.
 */
function joined({ settings }: Pipeline, issue: Issue, { state }: Journal): number {
  const labellings = issue.history.filter(
    (change) =>
      change.kind === "labelled" && stageOfLabel(settings.label_prefix, change.label) && change.at <= state.startedAt,
  );
  const handledBefore = issue.comments.some(({ body, at }) => at < state.startedAt && markerOf(body));
  return labellings.at(handledBefore ? -1 : 0)?.at ?? 0;
}
