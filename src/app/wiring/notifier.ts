import { UserError } from "../../domain/errors.ts";

const TIMEOUT_MS = 5000;

/** Posts as a Slack incoming webhook expects. The address is a secret, so no error names it. */
export async function postNotification(url: string, text: string): Promise<void> {
  // These three are all that Slack reads as markup, and so the only way for text to ping a channel or hide a link.
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ text: escaped }),
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
  await response?.body?.cancel();
  if (!response?.ok) throw new UserError(response ? `it answered ${response.status}` : "it could not be reached");
}
