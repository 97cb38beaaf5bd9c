import { createHmac, randomUUID } from "node:crypto";
import type { Repository } from "./repository.ts";
import { issueView, pullView, repositoryView, userView } from "./views.ts";

export interface Delivery {
  event: string;
  headers: Record<string, string>;
  body: string;
}

/**
 * Signs a delivery for each change from here on. Without `url` they are only kept, so that a test can send them late,
 * twice or never. The payloads hold what says which issue is meant, and are not checked against the description.
 */
export function watchDeliveries(repo: Repository, { secret, url }: { secret: string; url?: string }) {
  const deliveries: Delivery[] = [];
  const send = async ({ headers, body }: Delivery, to: string) =>
    (await fetch(to, { method: "POST", headers, body })).status;

  repo.announce = (event, actor, { action, issue, more }) => {
    const subject = event.startsWith("pull_request")
      ? { number: issue?.number, pull_request: pullView(repo, repo.pull(issue?.number)) }
      : { issue: issue && issueView(repo, issue) };
    const body = JSON.stringify({
      action,
      ...subject,
      ...more,
      repository: repositoryView(repo),
      sender: userView(actor),
    });
    const headers = {
      "content-type": "application/json",
      "x-github-event": event,
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
    };
    const delivery = { event, headers, body };
    deliveries.push(delivery);
    // GitHub does not try a failed delivery again.
    if (url) send(delivery, url).catch(() => {});
  };
  return { deliveries, send };
}
