import { createHmac } from "node:crypto";
import { createRequire } from "node:module";
import { describe, expect, it } from "vitest";
import { readWebhook } from "../../../src/forge/github/index.ts";

interface Example {
  repository?: { full_name: string };
  action?: string;
  issue?: { number: number; pull_request?: object };
  pull_request?: { number: number };
}

const SECRET = "invented-secret";
const events: { name: string; examples: Example[] }[] = createRequire(import.meta.url)("@octokit/webhooks-examples");

function delivery(event: string, text: string, secret = SECRET) {
  const signature = `sha256=${createHmac("sha256", secret).update(text).digest("hex")}`;
  return { headers: { "x-github-event": event, "x-hub-signature-256": signature }, body: Buffer.from(text) };
}

describe("GitHub webhooks", () => {
  it.each(events)("reads every published example of $name", ({ name, examples }) => {
    for (const example of examples) {
      const hint = readWebhook(delivery(name, JSON.stringify(example)), SECRET);
      const repo = example.repository?.full_name;
      if (name.startsWith("pull_request") || example.issue?.pull_request) {
        const pullRequests = [(example.pull_request ?? example.issue)?.number];
        expect(hint).toEqual({ repo, issues: example.action === "labeled" ? pullRequests : [], pullRequests });
      } else if (name === "issues" || name === "issue_comment") {
        expect(hint).toEqual({ repo, issues: [example.issue?.number], pullRequests: [] });
      } else if (/^(status|check_|workflow_run|merge_group)/.test(name)) {
        expect(hint).toEqual({ repo, issues: [], pullRequests: expect.toSatisfy((named) => named.length > 0) });
      } else {
        expect(hint).toBe("ignored");
      }
    }
  });

  const payload = JSON.stringify({ repository: { full_name: "acme/shop" }, issue: { number: 7 } });

  it("refuses a wrong secret, a changed body and a missing signature", () => {
    const { headers, body } = delivery("issues", payload);
    expect(readWebhook(delivery("issues", payload, "other"), SECRET)).toBe("forged");
    expect(readWebhook({ headers, body: Buffer.from(`${payload} `) }, SECRET)).toBe("forged");
    expect(readWebhook({ headers: { "x-github-event": "issues" }, body }, SECRET)).toBe("forged");
  });

  it("reads a form-encoded delivery, and ignores a body that is not JSON", () => {
    const form = new URLSearchParams({ payload }).toString();
    expect(readWebhook(delivery("issues", form), SECRET)).toMatchObject({ issues: [7] });
    expect(readWebhook(delivery("issues", "{"), SECRET)).toBe("ignored");
  });
});
