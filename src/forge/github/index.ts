import type { Forge } from "../../ports/forge.ts";
import type { RemoteOptions } from "../options.ts";
import { checkAccess } from "./access.ts";
import { createAttachments } from "./attachments.ts";
import type { Budget } from "./budget.ts";
import { readChecks, readLog, rerun } from "./checks.ts";
import { Client } from "./client.ts";
import { diagnose } from "./diagnose.ts";
import { readDiscussion, replyInThread, requestReview } from "./discussion.ts";
import { IssueList } from "./issue-list.ts";
import { createIssueReader } from "./issue-reader.ts";
import { createIssueWriter } from "./issue-writer.ts";
import { createLabels } from "./labels.ts";
import { createMerge, dequeue } from "./merge.ts";
import { Judge } from "./protection.ts";
import { createPullRequests, readPull } from "./pull-requests.ts";
import { Repository } from "./repository.ts";

export { readWebhook } from "./webhook.ts";

/** Forges that are given the same `budgets` keep to one rate budget for each token. */
export function createForge(
  options: RemoteOptions,
  budgets: Map<string, Budget> = new Map(),
): Forge & { prepare(): Promise<void> } {
  const client = new Client(options, budgets);
  const repository = new Repository(client);
  const list = new IssueList(client);
  const reader = createIssueReader(client, repository, list);
  const judge = new Judge(client, repository);

  return {
    prepare: () => createLabels(client),
    self: async () => (await repository.account()).login,
    canWrite: (login) => repository.canWrite(login),
    changes: (cursor) => list.changes(cursor),
    listIssues: (closedSince) => list.list(closedSince),
    readIssue: reader.read,
    ...createIssueWriter(client),
    ...createAttachments(client, repository),
    ...createPullRequests(client, repository),
    merge: createMerge(client, repository, judge),
    server: {
      defaultBranch: async () => (await repository.details()).default_branch,
      gitAddress: () => repository.gitAddress(),
      secrets: () => client.secrets(),
      editedSince: reader.editedSince,
      readDiscussion: (number) => readDiscussion(client, number),
      replyInThread: (number, thread, body) => replyInThread(client, number, thread, body),
      requestReview: (number, login) => requestReview(client, number, login),
      readChecks: (commit, required) => readChecks(client, commit, required),
      readProtection: async (number) => (await judge.judge(await readPull(client, number))).protection,
      dequeue: (number) => dequeue(client, judge, number),
      rerun: (checks) => rerun(client, checks),
      readLog: (check) => readLog(client, check),
      checkAccess: () => checkAccess(client, repository),
      diagnose: (base, commits) => diagnose(client, repository, base, commits),
    },
  };
}
