import { z } from "zod";
import type { WebhookReader } from "../../ports/forge-server.ts";
import { isSigned } from "../signature.ts";

const payloadSchema = z.object({
  action: z.string().nullish(),
  repository: z.object({ full_name: z.string() }),
  issue: z.object({ number: z.number(), pull_request: z.object({}).nullish() }).nullish(),
  pull_request: z.object({ number: z.number() }).nullish(),
});

/** Events about a commit, which may be any pull request's head or base. */
const COMMIT_EVENTS = ["status", "push", "workflow_run", "workflow_job"];

function payloadOf(body: Uint8Array): z.infer<typeof payloadSchema> | undefined {
  const text = new TextDecoder().decode(body);
  try {
    const json = text.startsWith("payload=") ? new URLSearchParams(text).get("payload") : text;
    return payloadSchema.parse(JSON.parse(json ?? ""));
  } catch {
    return undefined;
  }
}

export function readWebhook(...[{ headers, body }, secret]: Parameters<WebhookReader>): ReturnType<WebhookReader> {
  if (!isSigned(body, secret, headers["x-gitea-signature"])) return "forged";
  const payload = payloadOf(body);
  if (!payload) return "ignored";
  const { repository, issue, pull_request } = payload;
  const repo = repository.full_name;
  const pull = pull_request ?? (issue?.pull_request && issue);
  // A label may hand it over.
  if (pull)
    return { repo, issues: payload.action === "label_updated" ? [pull.number] : [], pullRequests: [pull.number] };
  if (issue) return { repo, issues: [issue.number], pullRequests: [] };
  return COMMIT_EVENTS.includes(headers["x-gitea-event"] ?? "") ? { repo, issues: [], pullRequests: "all" } : "ignored";
}
