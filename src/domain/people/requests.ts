import type { IssueState } from "../journal/state.ts";
import type { Hold } from "../journal/values.ts";
import { paragraphs } from "../text/format.ts";
import { fitToForge } from "../text/posting.ts";
import { directiveIn } from "./comment-text.ts";
import { CAUSES, HOLDS, holdRow } from "./holds.ts";

/** Kept free for the marker and for how to go on, which a long message must not push out. */
const ROOM_TO_SPARE = 1000;

/** The comment that asks for a person: who, what is needed, and how to go on. */
export function requestText({ cause }: Hold, message: string, state: IssueState): string {
  return paragraphs(fitToForge(addressed(state.owner, message), ROOM_TO_SPARE), HOLDS[cause].howToGoOn);
}

export function addressed(login: string | undefined, message: string): string {
  return login ? `@${login} ${message}` : message;
}

/** What the pipeline needs a person for, unless a person stopped it themselves. `id` is different for each need. */
export function needOf(state: IssueState): { id: string; detail: string } | undefined {
  const { hold, wait } = state.stay;
  const { hints } = state.understanding;
  const { start } = state.pass;
  if (state.finishedAt !== undefined) return undefined;
  if (hold) return hold.notice && HOLDS[hold.cause].notify ? { id: hold.notice, detail: hold.detail } : undefined;
  if (state.place === "parked" && hints && HOLDS.author.notify) {
    return { id: `parked-${start}`, detail: `It is parked: ${hints.reason}` };
  }
  return wait && CAUSES[wait.for].notify ? { id: `${wait.for}-${start}`, detail: wait.detail } : undefined;
}

/**
 * Names what the issue waits for a person to do, or is null if there is nothing. It changes whenever a comment would
 * mean something else, so an answer that names it cannot land on another request.
 */
export function requestId(state: IssueState): string | null {
  if (state.finishedAt !== undefined) return null;
  const request = needOf(state)?.id ?? (holdRow(state) && `hold-${state.moves}`);
  const pausedBy = state.paused && state.comments.findLast(({ body }) => directiveIn(body)?.verb === "pause");
  return [request, state.paused && `paused-${pausedBy ? pausedBy.id : 0}`].filter(Boolean).join("+") || null;
}
