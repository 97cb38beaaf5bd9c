import type { Forge } from "../../ports/forge.ts";
import { gitEnvironment } from "../git-credentials.ts";
import type { RemoteOptions } from "../options.ts";
import { createAttachments } from "./attachments.ts";
import { readChecks, readLog, rerun } from "./checks.ts";
import { Client } from "./client.ts";
import { checkAccess, diagnose } from "./diagnose.ts";
import { readDiscussion, replyInThread, requestReview } from "./discussion.ts";
import { changes, editedSince, listIssues, readIssue } from "./issue-reader.ts";
import { createIssueWriter } from "./issue-writer.ts";
import { createMerging } from "./merging.ts";
import { canWrite } from "./permissions.ts";
import {
  defaultBranch,
  deleteBranch,
  editPullRequest,
  ensurePullRequest,
  findPullRequest,
  readPullRequest,
} from "./pull-requests.ts";
import { repositorySchema, userSchema } from "./schemas.ts";

export { readWebhook } from "./webhook.ts";

async function gitAddress(client: Client): Promise<{ url: string; env: Record<string, string> }> {
  const url = (await client.get("", repositorySchema)).clone_url;
  // Gitea takes the account from the token, and ignores the name.
  return { url, env: gitEnvironment(url, "hydraflow", client.token(), client.options.env) };
}

export function createForge(options: RemoteOptions): Forge {
  const client = new Client(options);
  const { merge, readProtection } = createMerging(client);
  let login: string | undefined;
  return {
    ...createIssueWriter(client),
    ...createAttachments(client),
    async self(): Promise<string> {
      login ??= (await client.get("~/user", userSchema)).login;
      return login;
    },
    canWrite: canWrite.bind(null, client),
    changes: changes.bind(null, client),
    listIssues: listIssues.bind(null, client),
    readIssue: readIssue.bind(null, client),
    findPullRequest: findPullRequest.bind(null, client),
    readPullRequest: readPullRequest.bind(null, client),
    ensurePullRequest: ensurePullRequest.bind(null, client),
    editPullRequest: editPullRequest.bind(null, client),
    merge,
    deleteBranch: deleteBranch.bind(null, client),
    server: {
      defaultBranch: defaultBranch.bind(null, client),
      gitAddress: gitAddress.bind(null, client),
      secrets: (): string[] => client.secrets(),
      editedSince: editedSince.bind(null, client),
      readDiscussion: readDiscussion.bind(null, client),
      replyInThread: replyInThread.bind(null, client),
      showsRepliesApart: true,
      requestReview: requestReview.bind(null, client),
      readChecks: readChecks.bind(null, client),
      readProtection,
      rerun: rerun.bind(null, client),
      readLog: readLog.bind(null, client),
      checkAccess: checkAccess.bind(null, client),
      diagnose: diagnose.bind(null, client),
    },
  };
}
