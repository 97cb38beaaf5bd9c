import { once } from "../../domain/async.ts";
import { kindOf, UserError } from "../../domain/errors.ts";
import { PROBLEM_TITLES } from "../../domain/people/holds.ts";
import { describeError } from "../../domain/rules/problems.ts";
import { sanitizeForChat } from "../../domain/text/sanitize.ts";
import { NoAnswer } from "../../http/errors.ts";
import { type HttpContext, send } from "../../http/send.ts";
import type { Project } from "./project.ts";

const TIMEOUT_MS = 5000;

/** The way to a project's `notify_url`, where it has one. */
export function notifierOf(project: Project): ((text: string) => Promise<void>) | undefined {
  const url = project.settings.notify_url;
  return url === undefined ? undefined : (text) => postNotification(project, url, text);
}

/** Tells `notify_url` once that the store cannot be written. The store cannot remember that, so this process does. */
export function storeFailureNotifier(
  project: Project,
  secrets: () => readonly string[],
): (error: unknown) => Promise<void> {
  let text = "";
  const tell = once(async () => notifierOf(project)?.(text));
  return async (error) => {
    if (kindOf(error) !== "lasting") return;
    text = storeFailureText(project.name, describeError(error, secrets()));
    await tell().catch(() => undefined);
  };
}

export function storeFailureText(who: string, detail: string): string {
  return sanitizeForChat(`${who} needs you: ${PROBLEM_TITLES.error}\n${detail}`);
}

/** Posts as a Slack incoming webhook expects. The address is a secret, so no error or log line names it. */
export async function postNotification({ env, log }: HttpContext, url: string, text: string): Promise<void> {
  // Slack's markup uses only these three, so escaped text cannot ping a channel or hide a link.
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  // No stop signal: a message that is cut off may have arrived, and would be sent again by the next run.
  const reply = await send(
    { env, log },
    { method: "POST", url, name: "notify_url", body: { text: escaped }, timeoutMs: TIMEOUT_MS },
  ).catch((error: unknown) => {
    throw error instanceof NoAnswer ? new UserError("it could not be reached") : error;
  });
  if (!reply.ok) throw new UserError(`it answered ${reply.status}`);
}
