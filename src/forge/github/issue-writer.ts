import { z } from "zod";
import { LastingError, messageOf, UsageError, UserError } from "../../domain/errors.ts";
import type { NewAttachment, NewIssue } from "../../domain/issue.ts";
import { distinctLabels } from "../../domain/labels.ts";
import { issueList } from "../../domain/text/format.ts";
import type { IssueWriter } from "../../ports/forge.ts";
import type { Client } from "./client.ts";
import { bodyOf } from "./errors.ts";
import { createLabelPainter } from "./labels.ts";
import { issue, label } from "./schemas.ts";

function refuseFiles(files: readonly NewAttachment[] = []): void {
  if (files.length === 0) return;
  throw new UsageError(
    "GitHub's REST API cannot attach files, so nothing was written. Leave out --attach, and attach the file in the browser.",
  );
}

export function createIssueWriter(client: Client): IssueWriter {
  const issues = `${client.root}/issues`;
  const paint = createLabelPainter(client);

  async function patch(path: string | number, body: object): Promise<void> {
    await client.write("PATCH", `${issues}/${path}`, body, z.object({ id: z.number() }));
  }

  return {
    async createIssues(wanted: readonly NewIssue[]): Promise<readonly number[]> {
      for (const { attachments } of wanted) refuseFiles(attachments);
      const filed: number[] = [];
      try {
        for (const { title, body, labels } of wanted) {
          const created = await client.write("POST", issues, { title, body, labels: distinctLabels(labels) }, issue);
          filed.push(created.number);
          await paint(created.labels);
        }
        return filed;
      } catch (error) {
        if (filed.length === 0) throw error;
        const numbers = issueList(filed);
        const message = `Only the first ${filed.length} of ${wanted.length} issues were filed (${numbers}), so leave those out next time. ${messageOf(error)}`;
        throw error instanceof LastingError ? new LastingError(message) : new UserError(message);
      }
    },

    editIssue: (number, { title, body }) => patch(number, { title, body }),
    closeIssue: (number, reason) => patch(number, { state: "closed", state_reason: reason }),
    reopenIssue: (number) => patch(number, { state: "open" }),

    async addLabels(number: number, labels: readonly string[]): Promise<void> {
      if (labels.length === 0) return;
      await paint(
        await client.write("POST", `${issues}/${number}/labels`, { labels: distinctLabels(labels) }, z.array(label)),
      );
    },

    async removeLabel(number: number, name: string): Promise<void> {
      const path = `${issues}/${number}/labels/${encodeURIComponent(name)}`;
      const reply = await client.confirmNotFound(() => client.call({ method: "DELETE", path }));
      if (reply.status !== 404) bodyOf(reply, z.array(label));
    },

    async createComment(number: number, body: string, files?: readonly NewAttachment[]): Promise<number> {
      refuseFiles(files);
      return (await client.write("POST", `${issues}/${number}/comments`, { body }, z.object({ id: z.number() }))).id;
    },

    editComment: (_number, id, body) => patch(`comments/${id}`, { body }),
  };
}
