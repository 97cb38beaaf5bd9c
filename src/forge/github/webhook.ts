import { z } from "zod";
import type { WebhookHint, WebhookReader } from "../../ports/forge-server.ts";
import { isSigned } from "../signature.ts";

const numbered = z.object({ number: z.number() });
const onCommit = z.object({ pull_requests: z.array(numbered).catch([]) }).optional();
const payloadSchema = z.object({
  action: z.string().nullish(),
  repository: z.object({ full_name: z.string() }),
  issue: numbered.extend({ pull_request: z.unknown().optional() }).optional(),
  pull_request: numbered.optional(),
  check_run: onCommit,
  check_suite: onCommit,
  workflow_run: onCommit,
});

const COMMIT_EVENTS = ["status", "check_run", "check_suite", "workflow_run", "merge_group"];

export const readWebhook: WebhookReader = ({ headers, body }, secret): WebhookHint | "ignored" | "forged" => {
  const digest = /^sha256=(.*)$/.exec(headers["x-hub-signature-256"] ?? "")?.[1];
  if (!isSigned(body, secret, digest)) return "forged";

  const payload = payloadSchema.safeParse(decode(body)).data;
  if (!payload) return "ignored";
  const { issue, pull_request, check_run, check_suite, workflow_run } = payload;
  const repo = payload.repository.full_name;
  if (issue && !issue.pull_request) return { repo, issues: [issue.number], pullRequests: [] };
  const pull = pull_request ?? issue;
  // A label may hand it over.
  if (pull) return { repo, issues: payload.action === "labeled" ? [pull.number] : [], pullRequests: [pull.number] };

  if (!COMMIT_EVENTS.includes(headers["x-github-event"] ?? "")) return "ignored";
  const named = (check_run ?? check_suite ?? workflow_run)?.pull_requests.map(({ number }) => number) ?? [];
  return { repo, issues: [], pullRequests: named.length > 0 ? named : "all" };
};

/** GitHub sends JSON, or by default a form with the JSON in one field. */
function decode(body: Uint8Array): unknown {
  const text = new TextDecoder().decode(body);
  try {
    return JSON.parse(text.startsWith("payload=") ? (new URLSearchParams(text).get("payload") ?? "") : text);
  } catch {
    return undefined;
  }
}
