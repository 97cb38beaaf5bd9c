import { mutex } from "../../domain/async.ts";
import type { NewIssue } from "../../domain/issue.ts";
import { sameLabel } from "../../domain/labels.ts";
import type { IssueWriter } from "../../ports/forge.ts";
import type { Client } from "./client.ts";
import { commentSchema, issueSchema, labelSchema, listOf } from "./schemas.ts";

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

  return {
    async createIssues(issues: readonly NewIssue[]): Promise<number[]> {
      const numbers: number[] = [];
      for (const { title, body, labels } of issues) {
        const filed = await client.write(
          "POST",
          "/issues",
          { title, body, labels: await labelIds(labels) },
          issueSchema,
        );
        numbers.push(filed.number);
      }
      return numbers;
    },

    async editIssue(number: number, { title, body }: { title?: string; body?: string }): Promise<void> {
      await client.write("PATCH", `/issues/${number}`, { title, body }, issueSchema);
    },

    closeIssue: (number: number): Promise<void> => setState(number, "closed"),
    reopenIssue: (number: number): Promise<void> => setState(number, "open"),

    async addLabels(number: number, names: readonly string[]): Promise<void> {
      const present = await client.get(`/issues/${number}/labels`, listOf(labelSchema));
      const labels = await labelIds(names.filter((name) => !present.some(named(name))));
      if (labels.length > 0) await client.write("POST", `/issues/${number}/labels`, { labels }, listOf(labelSchema));
    },

    async removeLabel(number: number, name: string): Promise<void> {
      const path = `/issues/${number}/labels`;
      const present = (): Promise<{ id: number; name: string }[]> => client.get(path, listOf(labelSchema));
      for (const { id } of (await present()).filter(named(name))) {
        await client.delete(`${path}/${id}`, async () => (await present()).every((label) => label.id !== id));
      }
    },

    async createComment(number: number, body: string): Promise<number> {
      return (await client.write("POST", `/issues/${number}/comments`, { body }, commentSchema)).id;
    },

    async editComment(_number: number, id: number, body: string): Promise<void> {
      await client.write("PATCH", `/issues/comments/${id}`, { body }, commentSchema);
    },
  };
}
