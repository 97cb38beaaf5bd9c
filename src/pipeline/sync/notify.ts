import { messageOf } from "../../domain/errors.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { needOf } from "../../domain/people/requests.ts";
import { exponentialBackoff, type Next } from "../../domain/rules/decide.ts";
import { oneLine } from "../../domain/text/format.ts";
import { sanitizeForChat } from "../../domain/text/sanitize.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";

const FIRST_RETRY_MS = 2000;

/** When the message for the issue's present need is due, if it has yet to be sent. */
export function notificationDue({ notify }: Pipeline, state: IssueState): number | undefined {
  const need = notify && needOf(state);
  const last = state.notification;
  if (!need || last?.need !== need.id) return need && 0;
  return last.sent ? undefined : last.at + exponentialBackoff(FIRST_RETRY_MS, last.tries);
}

/** Sends `notify_url` one message for each need of a person, and retries if that fails. */
export async function sendNotification(pipeline: Pipeline, journal: Journal): Promise<void> {
  const { state, number } = journal;
  const need = needOf(state);
  if (!need || (notificationDue(pipeline, state) ?? Infinity) > pipeline.clock.now()) return;
  const text = `${pipeline.repo} #${number} needs you: ${oneLine(state.title)}\n${oneLine(need.detail, 600)}`;
  const problem = await pipeline.notify?.(sanitizeForChat(text)).catch(messageOf);
  if (problem) pipeline.log.warn(`notify_url was not told of #${number}, as ${problem}. It will be tried again.`);
  await journal.append({ type: "notified", need: need.id, sent: !problem });
}

/** Brings the issue back in time to try a failed message again. */
export function withNotificationRetry(pipeline: Pipeline, state: IssueState, next: Next): Next {
  const at = state.notification?.sent === false ? notificationDue(pipeline, state) : undefined;
  if (!at || at <= pipeline.clock.now() || next.kind === "queue" || (next.kind === "retry" && next.at <= at))
    return next;
  return { kind: "retry", at: next.kind === "poll" ? Math.min(at, next.at) : at };
}
