import { mutex } from "../../domain/async.ts";
import { LastingError, messageOf, UserError } from "../../domain/errors.ts";
import type { NewAttachment, NewIssue } from "../../domain/issue.ts";
import { sameLabel } from "../../domain/labels.ts";
import type { IssueWriter } from "../../ports/forge.ts";
import type { Client } from "./client.ts";
import { commentSchema, issueSchema, labelSchema, listOf } from "./schemas.ts";
import { assertAccepted, linkTo, upload } from "./uploads.ts";

const LABEL_COLOUR = "#5b8def";

function named(name: string): (label: { name: string }) => boolean {
  return (label) => sameLabel(label.name, name);
}

/** Labels go by id: Gitea ignores a name that it does not know, and lets two labels share one. */
async function ensureLabels(client: Client, names: readonly string[]): Promise<number[]> {
  if (names.length === 0) return [];
  const known = await client.list("/labels", listOf(labelSchema));
  const ids = new Set<number>();
  for (const name of names) {
    const label =
      known.find(named(name)) ?? (await client.write("POST", "/labels", { name, color: LABEL_COLOUR }, labelSchema));
    known.push(label);
    ids.add(label.id);
  }
  return [...ids];
}

export function createIssueWriter(client: Client): IssueWriter {
  // One at a time, or two issues that reach a stage together would each create its label.
  const oneAtATime = mutex();
  const labelIds = (names: readonly string[]): Promise<number[]> => oneAtATime(() => ensureLabels(client, names));

  async function setState(number: number, state: "open" | "closed"): Promise<void> {
    const issue = await client.get(`/issues/${number}`, issueSchema);
    if (issue.state !== state) await client.write("PATCH", `/issues/${number}`, { state }, issueSchema);
  }

  async function addLabels(number: number, names: readonly string[]): Promise<void> {
    const present = await client.get(`/issues/${number}/labels`, listOf(labelSchema));
    const labels = await labelIds(names.filter((name) => !present.some(named(name))));
    if (labels.length > 0) await client.write("POST", `/issues/${number}/labels`, { labels }, listOf(labelSchema));
  }

  /** With files, the labels come last, so that the pipeline does not start without them. */
  async function createIssue({ title, body, labels, attachments = [] }: NewIssue): Promise<number> {
    const atOnce = attachments.length === 0 ? await labelIds(labels) : [];
    const { number } = await client.write("POST", "/issues", { title, body, labels: atOnce }, issueSchema);
    if (attachments.length === 0) return number;
    try {
      await upload(client, number, attachments);
      await addLabels(number, labels);
      return number;
    } catch (error) {
      const step = `Attach what it lacks in the browser, then label it ${labels.join(", ")}.`;
      throw new LastingError(`Issue #${number} is filed, but not started. ${step} ${messageOf(error)}`);
    }
  }

  return {
    async createIssues(issues: readonly NewIssue[]): Promise<number[]> {
      await assertAccepted(
        client,
        issues.flatMap(({ attachments = [] }) => attachments),
      );
      const numbers: number[] = [];
      for (const issue of issues) numbers.push(await createIssue(issue));
      return numbers;
    },

    async editIssue(number: number, { title, body }: { title?: string; body?: string }): Promise<void> {
      await client.write("PATCH", `/issues/${number}`, { title, body }, issueSchema);
    },

    closeIssue: (number: number): Promise<void> => setState(number, "closed"),
    reopenIssue: (number: number): Promise<void> => setState(number, "open"),

    addLabels,

    async removeLabel(number: number, name: string): Promise<void> {
      const path = `/issues/${number}/labels`;
      const present = (): Promise<{ id: number; name: string }[]> => client.get(path, listOf(labelSchema));
      for (const { id } of (await present()).filter(named(name))) {
        await client.delete(`${path}/${id}`, async () => (await present()).every((label) => label.id !== id));
      }
    },

    /** A comment takes files only once it is posted, and may be acted on by then. So they go to the issue, and it links them. */
    async createComment(number: number, text: string, files: readonly NewAttachment[] = []): Promise<number> {
      await assertAccepted(client, files);
      const assets = await upload(client, number, files).catch((error: unknown) => {
        throw new LastingError(`The comment was not posted. ${messageOf(error)}`);
      });
      const body = [text, ...assets.map(linkTo)].join("\n\n");
      try {
        return (await client.write("POST", `/issues/${number}/comments`, { body }, commentSchema)).id;
      } catch (error) {
        if (assets.length > 0 && error instanceof UserError)
          error.message += ` The files are attached to #${number} already.`;
        throw error;
      }
    },

    async editComment(_number: number, id: number, body: string): Promise<void> {
      await client.write("PATCH", `/issues/comments/${id}`, { body }, commentSchema);
    },
  };
}
