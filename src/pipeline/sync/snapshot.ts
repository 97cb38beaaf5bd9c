import type { Issue } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import { fold, preview } from "../../domain/journal/fold.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { unreadComments } from "../../domain/people/comments.ts";
import { includeEvents } from "../../domain/people/outsiders.ts";
import { redactEvent } from "../../domain/rules/secrets.ts";
import type { Pipeline } from "../pipeline.ts";
import { readLabelSettings } from "./label-settings.ts";
import { isByTrustedPerson, mayStartWork, withRememberedPermissions } from "./trust.ts";

/** What prompts would be told of the issue if it were labelled now. Nothing is journalled, and no directive is followed. */
export async function snapshotOf(source: Pick<Pipeline, "settings" | "forge">, issue: Issue): Promise<IssueState> {
  const reader = withRememberedPermissions(source);
  const { number: on, title, author, labels, comments, updatedAt } = issue;
  const recorded: Event = { type: "recorded", title, body: issue.body, author };
  let state = fold([{ seq: 1, at: updatedAt, event: recorded }]);
  const add = (...events: readonly Event[]): void => {
    state = preview(
      state,
      events.map((event) => redactEvent(event, [])),
    );
  };
  add({ type: "observed", cursor: 0, labels: [...labels], open: true });
  add({ type: "blocked_by", blockers: [...(issue.blockedBy ?? [])] });
  const reopening = issue.history.findLast(({ kind }) => kind === "reopened");
  if (reopening && (await mayStartWork(reader, reopening.actor))) add({ type: "reopened", actor: reopening.actor });
  add(await readLabelSettings(reader, state, issue));
  for (const comment of unreadComments(state, comments)) {
    if (!(await isByTrustedPerson(reader, comment))) continue;
    add({ type: "heard", id: comment.id, author: comment.author, body: comment.body, on });
    add(...(includeEvents(state, comment, comments)?.events ?? []));
  }
  return state;
}
